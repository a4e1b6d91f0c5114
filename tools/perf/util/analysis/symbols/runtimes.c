// SPDX-License-Identifier: GPL-2.0
/* The names that a JIT gives its code: see tools/perf/Documentation/jit-interface.txt. */
#include "analysis/symbols/runtimes.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "analysis/base/alloc.h"
#include "analysis/symbols/owner.h"
#include "analysis/symbols/walk.h"

#define STAT_START_TIME	22
#define MAX_SCRIPT_SIZE	65536

/* With --perf-basic-prof, every Node opens a log; with this, only 24 and later, and up to 14. */
#define NODE_SWITCHES	"--perf-basic-prof-only-functions"
/* An older JVM ignores these. */
#define JAVA_SWITCHES	"-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions " \
			"-XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer"

static const struct runtime {
	enum language language;
	const char *variable, *switches, *for_shell, *asks_for_map;
} runtimes[] = {
	/* Twice, to tell it from the same switch of the workload's own. */
	{ LANGUAGE__JAVASCRIPT, "NODE_OPTIONS", NODE_SWITCHES " " NODE_SWITCHES,
	  "NODE_OPTIONS=" NODE_SWITCHES, "NODE_OPTIONS=*--perf?basic?prof*" },
	{ LANGUAGE__JAVA, "JAVA_TOOL_OPTIONS", JAVA_SWITCHES,
	  "JAVA_TOOL_OPTIONS='" JAVA_SWITCHES "'", "JAVA_TOOL_OPTIONS=*+DumpPerfMapAtExit*" },
};

/* Those that the workload was given their switches for. */
static bool given[ARRAY_SIZE(runtimes)];

/* Does a read-only folder follow @word? One that is not literal is taken for @own. */
static bool goes_to_read_only(const char *script, const char *word, const char *own)
{
	bool found = false;

	for (const char *at = script; !found && (at = strstr(at, word)); at++) {
		const char *to = at + strlen(word) + strspn(at + strlen(word), " \"'");
		char *folder = must_printf("%.*s", (int)strcspn(to, " \t\n;&|)\"'"), to);

		if (at == script || strchr(" \t\n;&|(", at[-1]))
			found = access(strpbrk(folder, "$`") ? own : folder, W_OK) &&
				errno != ENOENT;
		free(folder);
	}
	return found;
}

static bool has_read_only_cd(const char *script, const char *own)
{
	return goes_to_read_only(script, "cd ", own) || goes_to_read_only(script, "-C ", own);
}

/* Where V8 cannot create its log, it prints it. NODE_OPTIONS allows no switch against that. */
static bool can_write_log(const char * const *argv)
{
	bool can = !access(".", W_OK);

	for (int i = 0; can && argv[i]; i++) {
		char *path = must_strdup(argv[i]), *script = NULL;
		struct stat st;
		size_t size;

		if (i && !strcmp(argv[i - 1], "-C"))
			can = !access(path, W_OK) || errno == ENOENT;
		else if (!stat(path, &st) && S_ISREG(st.st_mode) && st.st_size < MAX_SCRIPT_SIZE &&
			 (st.st_mode & 0100 || (i && name__matches(argv[i - 1], ANY_OF("*sh")))) &&
			 !filename__read_str(path, &script, &size))
			can = !has_read_only_cd(script, dirname(path));
		else
			can = !has_read_only_cd(path, ".");
		free(script);
		free(path);
	}
	return can;
}

void runtimes__set_switches(const char * const *argv)
{
	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++) {
		const char *own = getenv(runtimes[i].variable);
		char *all;

		given[i] = runtimes[i].language != LANGUAGE__JAVASCRIPT || can_write_log(argv);
		if (!given[i])
			continue;
		all = must_printf("%s%s%s", runtimes[i].switches, own ? " " : "", own ?: "");
		setenv(runtimes[i].variable, all, /*overwrite=*/1);
		free(all);
	}
}

void runtimes__unset_switches(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++) {
		const char *all = getenv(runtimes[i].variable);
		size_t length = strlen(runtimes[i].switches);

		if (!given[i] || !all || strncmp(all, runtimes[i].switches, length))
			continue;
		if (all[length])
			setenv(runtimes[i].variable, all + length + 1, /*overwrite=*/1);
		else
			unsetenv(runtimes[i].variable);
	}
}

static const struct runtime *given_to(enum language language)
{
	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++) {
		if (given[i] && runtimes[i].language == language)
			return &runtimes[i];
	}
	return NULL;
}

const char *runtimes__switches(enum language language)
{
	return given_to(language) ? given_to(language)->for_shell : NULL;
}

static bool is_our_doing(const struct binary *map)
{
	return given_to(map->module.language) && map->jit.unasked;
}

/* A V8 that opens a log has one for each of its threads. */
static void remove_logs(struct binary *map)
{
	const char *folder = map->jit.folder ?: stacks__cwd(map->stacks);
	struct dirent *entry;
	char pattern[64];
	DIR *dir;

	if (map->module.language != LANGUAGE__JAVASCRIPT || !is_our_doing(map) || !folder)
		return;
	dir = opendir(folder);
	if (!dir)
		return;
	snprintf(pattern, sizeof(pattern), "isolate-0x*-%d-v8.log", map->jit.inner_pid);
	while ((entry = readdir(dir))) {
		if (name__matches(entry->d_name, ANY_OF(pattern)))
			unlinkat(dirfd(dir), entry->d_name, 0);
	}
	closedir(dir);
}

/* Does a variable of the process ask for a map, apart from what perf has put into it? */
static bool environment_asks(const struct binary *map)
{
	const struct runtime *known = given_to(map->module.language);
	char path[64], *text = NULL;
	bool asks = false;
	size_t size = 0;

	snprintf(path, sizeof(path), "/proc/%d/environ", map->jit.pid);
	filename__read_str(path, &text, &size);
	for (size_t at = 0; at < size; at += strlen(text + at) + 1) {
		for (const struct runtime *r = runtimes; r < runtimes + ARRAY_SIZE(runtimes); r++) {
			char *ours = strstr(text + at, r->switches);

			if (ours)
				memset(ours, ' ', strlen(r->switches));
			if (!known || r == known)
				asks |= name__matches(text + at, ANY_OF(r->asks_for_map));
		}
	}
	free(text);
	/* It may have ended. */
	return asks || !size;
}

/* A process has no arguments yet while exec() maps its program. */
static void read_arguments(struct binary *map)
{
	char text[PATH_MAX];
	ssize_t length = process__file(map->jit.pid, "cmdline", text, sizeof(text));

	map->jit.seen_arguments = length > 0;
	map->jit.unasked = length > 0 && !environment_asks(map);
	for (const char *word = text; word < text + length; word += strlen(word) + 1) {
		if (name__matches(word, ANY_OF("--perf?*", "--prof*", "--log*",
					       "-XX:+DumpPerfMap*")))
			map->jit.unasked = false;
	}
}

void perf_map__look_again(struct binary *map, bool has_code)
{
	if (!map->jit.seen_arguments)
		read_arguments(map);
	/* V8 maps code just after it has opened its log, which the workload is not to come upon. */
	if (has_code && !map->jit.log_sought)
		remove_logs(map);
	map->jit.log_sought |= has_code && map->jit.seen_arguments;
}

void runtimes__clean_up(const struct stacks *stacks)
{
	for (int i = 0; i < stacks__nr_modules(stacks); i++) {
		struct binary *binary = binary_of(stacks__module(stacks, i));

		if (!is_our_doing(binary))
			continue;
		unlink(binary->jit.path);
		remove_logs(binary);
	}
}

static time_t start_of(int pid)
{
	u64 ticks = process__stat_field(pid, STAT_START_TIME);
	struct timespec up;

	if (!ticks || clock_gettime(CLOCK_BOOTTIME, &up))
		return 0;
	/* All three are rounded down to seconds. */
	return time(NULL) - up.tv_sec + ticks / sysconf(_SC_CLK_TCK) - 2;
}

static bool shares_tmp(int pid)
{
	struct stat ours, theirs;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/root/tmp", pid);
	return !stat("/tmp", &ours) && !stat(path, &theirs) && ours.st_dev == theirs.st_dev &&
	       ours.st_ino == theirs.st_ino;
}

struct binary *perf_map__binary(struct stacks *stacks, int pid, enum language language)
{
	struct module like = { .kind = MODULE__JIT, .name = "[JIT]", .owner = OWNER__USER };
	char path[64], text[PATH_MAX];
	struct binary *binary;
	ssize_t length;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", pid);
	like.path = path;
	binary = binary_of(stacks__add_module(stacks, &like));
	binary->module.language = language;
	binary->is_live = true;
	binary->jit.pid = pid;
	binary->jit.inner_pid = process__inner_id(pid);
	binary->jit.started = start_of(pid);
	/* In a PID namespace, a process names its map by its own number. */
	if (binary->jit.inner_pid != pid && shares_tmp(pid))
		snprintf(path, sizeof(path), "/tmp/perf-%d.map", binary->jit.inner_pid);
	binary->jit.path = stacks__string(stacks, path);

	snprintf(path, sizeof(path), "/proc/%d/cwd", pid);
	length = readlink(path, text, sizeof(text) - 1);
	if (length > 0) {
		text[length] = '\0';
		binary->jit.folder = stacks__string(stacks, text);
	}
	return binary;
}

const char *java__file_of(struct stacks *stacks, const char *method)
{
	const char *dot = strrchr(method, '.'), *file;
	int length = strcspn(method, "$");
	char *path;

	if (!dot)
		return NULL;
	if (length > dot - method)
		length = dot - method;
	path = must_printf("%.*s.java", length, method);
	for (int i = 0; i < length; i++)
		path[i] = path[i] == '.' ? '/' : path[i];
	file = stacks__string(stacks, path);
	free(path);
	return file;
}

/* Cut ":12" off the end of @text, and return that number; or 0. */
static int cut_number(char *text)
{
	char *colon = strrchr(text, ':');

	if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
		return 0;
	*colon = '\0';
	return atoi(colon + 1);
}

static char *path_of_url(char *url)
{
	char *out = url;

	for (const char *at = url + strlen("file://"); *at; at++, out++) {
		*out = *at;
		if (*at == '%' && isxdigit(at[1]) && isxdigit(at[2]) &&
		    sscanf(at + 1, "%2hhx", (unsigned char *)out) == 1)
			at += 2;
	}
	*out = '\0';
	return url;
}

/* After the kind of code comes a mark of its tier, and a name that may be empty or "get size". */
static const char *split_v8_name(char *name, char **file, int *line)
{
	char *space;
	int column;

	name = strchr(name, ':') + 1;
	/* Code that was compiled in the middle of a loop. */
	if (strstarts(name, "o*") || strstarts(name, "o+"))
		name++;
	name += strspn(name, "~^+*'");
	space = strstr(name, " file://") ?: strstr(name, " /") ?: strrchr(name, ' ');
	if (!space)
		return name;
	/* A method may be called "GET /users". */
	while (strstr(space + 1, " /"))
		space = strstr(space + 1, " /");
	*space = '\0';
	*file = space + 1;
	if (strstarts(*file, "file://"))
		*file = path_of_url(*file);
	/* Later versions have a column after the line. */
	column = cut_number(*file);
	*line = cut_number(*file) ?: column;
	if (*name || *line != 1 || column != 1)
		return *name ? name : "(anonymous)";
	*line = 0;
	return "(top level)";
}

/*
 * Take a name in a map apart, into the function, the file and the line of @frame:
 *
 *	JS:*distance /home/u/hot.js:2:18
 *	double app.Hot.distance(double[])
 *	py::distance:/home/u/hot.py
 */
void perf_map__name_frame(struct binary *binary, struct frame *frame, const char *name)
{
	char *copy = must_strdup(name), *file = NULL;
	struct module *module = &binary->module;
	const char *function = copy;

	if (name__matches(name, ANY_OF("JS:*", "LazyCompile:*", "Function:*", "Script:*", "Eval:*",
				       "Interpreted*:*"))) {
		module->language = LANGUAGE__JAVASCRIPT;
		function = split_v8_name(copy, &file, &frame->line);
	} else if (name__matches(name, ANY_OF("py::*:*"))) {
		module->language = LANGUAGE__PYTHON;
		function += strlen("py::");
		file = strchr(function, ':');
		*file++ = '\0';
	} else if (name__matches(name, ANY_OF("* *.*(*)")) && !strchr(name, ':')) {
		module->language = LANGUAGE__JAVA;
		*strrchr(copy, '(') = '\0';
		function = strchr(copy, ' ') + 1;
		frame->file = java__file_of(binary->stacks, function);
	}
	if (file && *file)
		frame->file = stacks__string(binary->stacks, file);
	frame->function = stacks__string(binary->stacks, function);
	frame->symbol = frame->function;
	free(copy);
}

/* Anybody can leave anything in /tmp, and an earlier process of that number may have. */
static FILE *open_map(const struct binary *binary, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	FILE *file = NULL;
	struct stat st;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &st) && S_ISREG(st.st_mode) && st.st_mtime >= binary->jit.started)
		file = fdopen(fd, "r");
	if (!file)
		close(fd);
	return file;
}

void perf_map__name_frames(struct binary *binary)
{
	char *line = must_printf("/proc/%d/root/tmp/perf-%d.map", binary->jit.pid,
				 binary->jit.inner_pid);
	FILE *file = open_map(binary, line) ?: open_map(binary, binary->jit.path);
	const struct unnamed_frame *all = binary->unnamed;
	size_t room = strlen(line) + 1;
	int nr = binary->nr_unnamed;

	/* Memory is used again, and the last name for it counts. */
	while (file && getline(&line, &room, file) > 0) {
		char *name;
		u64 start = strtoull(line, &name, 16), size = strtoull(name, &name, 16);

		*strchrnul(name, '\n') = '\0';
		for (int at = count_below(all, nr, address, start);
		     *name == ' ' && at < nr && all[at].address - start < size; at++) {
			all[at].frame->file = NULL;
			all[at].frame->line = 0;
			perf_map__name_frame(binary, all[at].frame, name + 1);
		}
	}
	if (file)
		fclose(file);
	free(line);
}
