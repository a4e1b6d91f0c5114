#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: a picture has no secrets of the command line

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf stat -e task-clock true 2>/dev/null || exit 2

# The title of the picture of 'true' with these arguments is the first.
title() {
	perf stat --wall-clock --svg a.svg true "${@:2}" 2>/dev/null
	sed 's/&apos;\|&#39;/|/g; s/'"'"'/|/g' a.svg | grep -F "of |true $1|<"
}
title '--password=*** -v' '--password=a b' -v
title '--api-key *** in' --api-key 'a b' in
title 'PGPASSWORD=*** -Ddb.authToken=***' PGPASSWORD=a -Ddb.authToken=b
title 'pg://***@db:5432/x https://h/@scope' pg://me:a/b@db:5432/x https://h/@scope
title 'https://h:80/?a=1;token=***' 'https://h:80/?a=1;token=b'
title '-H Authorization:***' -H 'Authorization: Basic abc'
title '-c TOKEN=*** db --secret *** in' -c 'TOKEN=a db --secret "b c" in'
title '-c x=Authorization: *** ***' -c 'x=Authorization: Basic a'
title '-c password = *** ; n = 1' -c 'password = "a" ; n = 1'
title 'mysql -p*** db' mysql -pa db
title 'mysql -p db' mysql -p db
title '/bin/sshpass -p *** ssh -p 22' /bin/sshpass -p a ssh -p 22
title '-c redis-cli -a *** get' -c 'redis-cli -a b get'
title 'curl --user=me:*** -ume:*** -u me:***' curl --user=me:a -ume:a -u me:a
title 'cp -pr a' cp -pr a
title '--tokenizer=bpe --passes 3 auth::login' --tokenizer=bpe --passes 3 auth::login

# A comparison names the other command, and the advice repeats the workload and --setup.
perf stat --wall-clock --svg a.svg --against 'true --token hunter2' --setup 'KEY=hunter2 true' \
	sh -c 'sleep 0.01' --password 'x hunter2'
grep -F -e '--token ***' a.svg
grep hunter2 a.svg && exit 1
exit 0
