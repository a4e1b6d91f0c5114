/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SYMBOLS_OWNER_H
#define __PERF_ANALYSIS_SYMBOLS_OWNER_H

#include "analysis/symbols/frame.h"

/*
 * The one rule for whose code something is. The user's is what lies outside the folders of the
 * system, of toolchains and of package managers. Only names are looked at. @cwd is the working
 * folder: to someone who works in ~/chromium/third_party/zlib, that is their own.
 */

/* A program or library, by its absolute path. */
enum owner owner__of_binary(const char *path, const char *cwd);
/* A source file. Its path is relative if it was built with -ffile-prefix-map or -trimpath. */
enum owner owner__of_source(const char *path, const char *cwd);
/* A frame that has its names. It is never nearer to the user than its module is. */
enum owner owner__of_frame(const struct frame *frame, const char *cwd);

/* The language that a program or library of this name runs, or LANGUAGE__NATIVE. */
enum language language__run_by(const char *name);

/* Does @name match one of these patterns of the shell? None may start with '[' or '?'. */
bool name__matches(const char *name, const char * const *patterns);
#define ANY_OF(...) ((const char * const []){ __VA_ARGS__, NULL })

/* Take "." and ".." out of @path, in place, as compilers leave "/usr/bin/../lib/gcc/../..". */
void path__simplify(char *path);
/* @path as seen from @cwd if it is below it, else all of it. */
const char *path__below(const char *path, const char *cwd);

#endif /* __PERF_ANALYSIS_SYMBOLS_OWNER_H */
