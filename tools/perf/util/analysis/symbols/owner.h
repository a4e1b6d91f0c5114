/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_OWN_CODE_H
#define __PERF_ANALYSIS_OWN_CODE_H

#include <stdbool.h>

/*
 * Which code is the user's own: what lies outside the folders of the system, of toolchains and
 * of package managers. Only names are looked at. @cwd is the working folder: to someone who works
 * in ~/chromium/third_party/zlib, that is their own.
 */

/* A program or library, by its absolute path. The interpreter of a script is not the user's. */
bool own_code__binary(const char *path, const char *cwd);

/* A source file, by its absolute path. */
bool own_code__source(const char *path, const char *cwd);

/*
 * A function that has no line table, in a binary of the user's or in a perf map. Some are the
 * language's, and a JIT may put a path in the name: "py::loads:/usr/lib/python3.12/json.py".
 */
bool own_code__function(const char *name, const char *cwd);

/* Take "." and ".." out of @path, in place, as compilers leave "/usr/bin/../lib/gcc/../..". */
void path__simplify(char *path);

/* @path as seen from @cwd if it is below it, else all of it. */
const char *path__below(const char *path, const char *cwd);

#endif /* __PERF_ANALYSIS_OWN_CODE_H */
