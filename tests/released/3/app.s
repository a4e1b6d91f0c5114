# SPDX-License-Identifier: GPL-2.0
# The program of these recordings. It is assembly, and has no C library, so that every toolchain
# gives it the same addresses.
	.macro function name
	.type \name, @function
\name:	.cfi_startproc
	.endm
	.macro end name
	ret
	.cfi_endproc
	.size \name, . - \name
	.endm

	.globl _start
	function _start
	.cfi_undefined rip
	sub $4096, %rsp		# No copy of the stack reaches the arguments.
	call main
	mov $231, %eax		# exit_group
	xor %edi, %edi
	syscall
	end _start

	function main
	push %rbx
	.cfi_adjust_cfa_offset 8
	call spin
	call doze
	call touch
	call ask
	pop %rbx
	.cfi_adjust_cfa_offset -8
	end main

	function spin
	mov $60000000, %ecx
1:	dec %ecx
	jnz 1b
	end spin

	# It can be unwound only with its frame pointer, which the stack of a wait does not come with.
	function doze
	push %rbp
	.cfi_adjust_cfa_offset 8
	.cfi_offset rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register rbp
	call nap
	pop %rbp
	.cfi_def_cfa rsp, 8
	end doze

	function nap
	mov $35, %eax		# nanosleep
	mov $length, %edi
	xor %esi, %esi
	syscall
	nop
	end nap

	function touch
	mov $pages, %eax
1:	movb $1, (%rax)
	add $4096, %eax
	cmp $pages + 4096 * 4096, %eax
	jb 1b
	end touch

	function ask
	mov $150000, %edx
1:	mov $110, %eax		# getppid
	syscall
	dec %edx
	jnz 1b
	end ask

	.data
length:	.quad 0, 40000000
	.lcomm pages, 4096 * 4096
