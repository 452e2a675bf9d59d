// SPDX-License-Identifier: GPL-2.0
/* The names in cgroup paths, as systemd and the container runtimes lay them out. */
#include "helpers.h"
#include "host/cgroup_name.h"

#define ID	"0123456789abcdef00112233445566778899aabbccddeeff0123456789abcdef"
#define NODE	"ffffffffffffffff00112233445566778899aabbccddeeff0123456789abcdef"
#define UID	"7c1d22e3-5a00-41e9-b385-42010a80018d"
#define HASH	"7c1d22e35a0041e9b38542010a80018d"
#define POD	"kubepods-burstable-pod7c1d22e3_5a00_41e9_b385_42010a80018d.slice"
#define PODS	"/kubepods.slice/kubepods-burstable.slice/"
#define USER	"/user.slice/user-1000.slice/user@1000.service"
#define IN_POD	"pod:7c1d22e3/0123456789ab"

static void expect(const char *path, const char *text, const char *unit, const char *id,
		   const char *uid)
{
	struct cgroup_name name = cgroup_name_parse(path);

	assert_string_equal(name.text, text);
	assert_string_equal(name.unit ?: "none", unit ?: "none");
	assert_string_equal(name.container_id ?: "none", id ?: "none");
	assert_string_equal(name.pod_uid ?: "none", uid ?: "none");
	cgroup_name_free(&name);
}

TEST(other_paths_stay_whole)
{
	static const char *const paths[] = {
		"/", "", "(other)", "(removed)", "/batch/job 1", "/docker", "/docker/" ID "0",
		"/docker/0123456789ab", "/podcast", "/pod" UID "0", "/.service", "/a\\x2db", "/\xff\033",
		"/kubepods/burstable/crio-conmon-" ID,
	};

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		expect(paths[i], paths[i], NULL, NULL, NULL);
}

TEST(units)
{
	expect("/system.slice", "system.slice", "system.slice", NULL, NULL);
	expect("/system.slice/db.service", "db.service", "db.service", NULL, NULL);
	expect("/system.slice/db.service/a/b", "db.service/a/b", "db.service", NULL, NULL);
	expect("/system.slice/mine", "system.slice/mine", "system.slice", NULL, NULL);
	expect("/lxc/web/system.slice/db.service", "/lxc/web/db.service", "db.service", NULL, NULL);
	expect(USER "/app.slice/a.scope", "user@1000.service/a.scope", "a.scope", NULL, NULL);
}

TEST(units_lose_their_escapes)
{
	expect("/system.slice/system-a\\x2db.slice/a-b@x\\x2dy\\x2dz.service", "a-b@x-y-z.service",
	       "a-b@x-y-z.service", NULL, NULL);
	expect("/system.slice/_io.service", "io.service", "io.service", NULL, NULL);
	expect("/a\\x5cx2d.mount", "a\\x2d.mount", "a\\x2d.mount", NULL, NULL);
	expect("/a\\x00\\xg\\x2.swap", "a\\x00\\xg\\x2.swap", "a\\x00\\xg\\x2.swap", NULL, NULL);
}

TEST(containers)
{
	expect("/docker/" ID, "docker:0123456789ab", NULL, ID, NULL);
	expect("/system.slice/docker-" ID ".scope", "docker:0123456789ab", "docker-" ID ".scope", ID, NULL);
	expect("/default/" ID, "container:0123456789ab", NULL, ID, NULL);
	expect("/system.slice/nerdctl-" ID ".scope", "container:0123456789ab", "nerdctl-" ID ".scope",
	       ID, NULL);
	expect("/libpod_parent/libpod-" ID, "podman:0123456789ab", NULL, ID, NULL);
	expect(USER "/user.slice/libpod-" ID ".scope/container", "podman:0123456789ab/container",
	       "libpod-" ID ".scope", ID, NULL);
	expect("/docker/" ID "/system.slice/db.service", "docker:0123456789ab/db.service", "db.service",
	       ID, NULL);
	expect("/machine.slice/libpod-conmon-" ID ".scope", "libpod-conmon-" ID ".scope",
	       "libpod-conmon-" ID ".scope", NULL, NULL);
}

TEST(pods)
{
	expect(PODS POD, "pod:7c1d22e3", POD, NULL, UID);
	expect(PODS POD "/cri-containerd-" ID ".scope", IN_POD, "cri-containerd-" ID ".scope", ID, UID);
	expect(PODS POD "/crio-" ID ".scope", IN_POD, "crio-" ID ".scope", ID, UID);
	expect(PODS POD "/docker-" ID ".scope", IN_POD, "docker-" ID ".scope", ID, UID);
	expect("/kubepods.slice/kubepods-pod" HASH ".slice", "pod:7c1d22e3", "kubepods-pod" HASH ".slice",
	       NULL, HASH);
	expect("/kubepods/besteffort/pod" UID "/" ID, IN_POD, NULL, ID, UID);
	expect("/kubepods/pod" UID "/crio-" ID, IN_POD, NULL, ID, UID);
	expect("/system.slice/containerd.service/" POD ":cri-containerd:" ID, IN_POD,
	       "containerd.service", ID, UID);
	expect("/docker/" NODE "/kubelet.slice/kubelet-" POD, "pod:7c1d22e3", "kubelet-" POD, NULL, UID);
	expect("/docker/" NODE "/kubepods/pod" UID "/" ID, IN_POD, NULL, ID, UID);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(other_paths_stay_whole),
		cmocka_unit_test(units),
		cmocka_unit_test(units_lose_their_escapes),
		cmocka_unit_test(containers),
		cmocka_unit_test(pods),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
