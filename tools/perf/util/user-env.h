/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_USER_ENV_H
#define __PERF_USER_ENV_H

/*
 * perf sets some variables for its own scripts and libraries. A command of the user's is to have
 * them as the user did. Save them before they are changed, and restore them before it is run.
 */
void user_env__save(void);
void user_env__restore(void);

#endif /* __PERF_USER_ENV_H */
