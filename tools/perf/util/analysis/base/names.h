/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_NAMES_H
#define __PERF_ANALYSIS_NAMES_H

/**
 * symbol_name__shorten() - Drop the template arguments and parameters of a C++ or Rust name.
 * @name: A demangled name.
 *
 * The namespaces, the type and the method stay::
 *
 *	std::vector<int, std::allocator<int> >::push_back(int&&)  std::vector::push_back
 *	<alloc::vec::Vec<T> as core::ops::Drop>::drop             alloc::vec::Vec::drop
 *
 * Any other name, and one whose brackets do not pair up, comes back as it is. Different functions
 * can have the same short name, so it is for people and not for programs.
 *
 * Return: A string that the caller frees.
 */
char *symbol_name__shorten(const char *name);

#endif /* __PERF_ANALYSIS_NAMES_H */
