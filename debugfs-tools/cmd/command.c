// SPDX-License-Identifier: GPL-2.0
/* Options and --help. */
#include <assert.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/command.h"

#define MAX_OPTIONS	32
#define HELP_COLUMN	26

static const struct command_option help_option = { 'h', "help", NULL, "Show this text" };

const struct command *current_command;

/* The command's options, then --help, then NULL. */
static const struct command_option *option_at(size_t index)
{
	const struct command_option *options = current_command->options;
	size_t count = 0;

	while (options && options[count].name)
		count++;
	if (index < count)
		return &options[index];
	return index == count ? &help_option : NULL;
}

static __noreturn void show_help(void)
{
	const struct command *command = current_command;
	const struct command_option *option;

	printf("Usage: iotally %s [OPTION...] %s\n%s.\n\nOptions:\n",
	       command->name, command->operands, command->summary);
	for (size_t i = 0; (option = option_at(i)); i++) {
		int width = option->key < LONG_ONLY ? printf("  -%c, ", option->key) : printf("      ");

		width += printf("--%s %s", option->name, option->argument ?: "");
		printf("%*s %s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 0, "", option->help);
	}
	if (command->more_help)
		command->more_help();
	printf("\nExamples:\n%s\nSee iotally-%s(1).\n", command->examples, command->name);
	exit(finish_output(EXIT_SUCCESS));
}

static __noreturn void reject_option(int key, const char *word)
{
	const struct command_option *option;

	for (size_t i = 0; (option = option_at(i)); i++) {
		if (option->key != optopt)
			continue;
		if (key == ':')
			die_usage("--%s needs %s", option->name, option->argument);
		die_usage("--%s takes no argument", option->name);
	}
	if (optopt)
		die_usage("unknown option '-%c'", optopt);
	die_usage("unknown option '%s'", word);
}

int next_option(int argc, char **argv)
{
	struct option names[MAX_OPTIONS + 1] = {};
	char letters[2 * MAX_OPTIONS + 2] = ":";
	const struct command_option *option;
	char *end = letters + 1;
	int key;

	for (size_t i = 0; (option = option_at(i)); i++) {
		assert(i < MAX_OPTIONS);
		names[i].name = option->name;
		names[i].has_arg = option->argument ? required_argument : no_argument;
		names[i].val = option->key;
		if (option->key >= LONG_ONLY)
			continue;
		*end++ = option->key;
		if (option->argument)
			*end++ = ':';
	}

	key = getopt_long(argc, argv, letters, names, NULL);
	if (key == help_option.key)
		show_help();
	if (key == '?' || key == ':')
		reject_option(key, argv[optind - 1]);
	return key;
}

char **split_command(int *argc, char **argv)
{
	for (int i = 1; i < *argc; i++) {
		if (strcmp(argv[i], "--"))
			continue;
		if (i + 1 == *argc)
			die_usage("no command follows '--'");
		*argc = i;
		argv[i] = NULL;
		return argv + i + 1;
	}
	return NULL;
}
