// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/secrets.h"
#include "debug.h"
#include "tests.h"

static int test__analysis_secrets(struct test_suite *test __maybe_unused,
				  int subtest __maybe_unused)
{
	static const struct {
		const char *line, *masked;
	} cases[] = {
		{ "db --password hunter2 in", "db --password *** in" },
		{ "API_KEY=abc db", "API_KEY=*** db" },
		{ "get https://me:abc@host/x", "get https://***@host/x" },
		{ "curl -su me:abc -fsSume:abc x", "curl -su me:*** -fsSume:*** x" },
		{ "KEY=$(echo $(id) abc) db --key `echo abc` in", "KEY=*** db --key *** in" },
		{ "db --key \\\n\tabc -u\\\n me:abc", "db --key \\\n\t*** -u\\\n me:***" },
		{ "true;mysql -pabc|mysql -pabc", "true;mysql -p*** -p***" },
		{ "get me:abc@host/x me@host:x", "get me:***@host/x me@host:x" },
		{ "db Server=tcp:db;Password=a@bc", "db Server=tcp:***" },
		{ "db sql://db:1;password=a@bc", "db sql://***" },
		{ "db jdbc:sql://me:abc@db/x?pwd=a@bc", "db jdbc:***" },
		{ "db amqp://me:Secret1=@host me:pw1=abc@host", "db amqp://*** me:***" },
		{ "get https://x-token:abc@host/x?sig=a@bc", "get https://***" },
		{ "curl -b id=abc x; zip -P abc a.zip b", "curl -b *** x; zip -P *** a.zip b" },
		{ "7z a -pabc a.7z && ldapadd -x -w abc", "7z a -p*** a.7z && ldapadd -x -w ***" },
		{ "curl -b a=1 -sb b=2 x; zip -rP abc a", "curl -b *** -sb *** x; zip -rP *** a" },
		{ "mongod --port 1; gzip -P", "mongod --port 1; gzip -P" },
		{ "train --tokenizer=bpe --passes 3", "train --tokenizer=bpe --passes 3" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *masked = secrets__mask_line(cases[i].line);

		TEST_ASSERT_VAL(masked, !strcmp(masked, cases[i].masked));
		free(masked);
	}
	return TEST_OK;
}

DEFINE_SUITE("Stat analysis: secrets", analysis_secrets);
