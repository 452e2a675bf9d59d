// SPDX-License-Identifier: GPL-2.0
/* Attach the one program of an eBPF object, until the link at PIN is removed. */
#include <bpf/libbpf.h>
#include <err.h>

int main(int argc, char **argv)
{
	struct bpf_object *object;
	struct bpf_link *link;

	if (argc != 3)
		errx(2, "usage: attach OBJECT PIN");
	object = bpf_object__open(argv[1]);
	if (!object || bpf_object__load(object))
		err(1, "%s", argv[1]);
	link = bpf_program__attach(bpf_object__next_program(object, NULL));
	if (!link || bpf_link__pin(link, argv[2]))
		err(1, "%s", argv[2]);
	return 0;
}
