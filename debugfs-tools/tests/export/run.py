# SPDX-License-Identifier: GPL-2.0
"""Run the test_*.py beside this file, or those whose names hold an argument, and print TAP."""
import os
import sys
import unittest


def flatten(suite):
    for item in suite:
        yield from flatten(item) if isinstance(item, unittest.TestSuite) else [item]


def main():
    found = flatten(unittest.defaultTestLoader.discover(os.path.dirname(__file__)))
    tests = [test for test in found if all(word in test.id() for word in sys.argv[1:])]
    failed = not tests
    print(f"1..{len(tests)}")
    for number, test in enumerate(tests, 1):
        result = unittest.TestResult()
        test.run(result)
        for _, trace in result.errors + result.failures:
            print("".join(f"#   {line}\n" for line in trace.splitlines()), end="")
        print("ok" if result.wasSuccessful() else "not ok", number, "-", test.id(), flush=True)
        failed |= not result.wasSuccessful()
    return failed


sys.exit(main())
