from _user import check_installation, expect_taipan, run

run("tar xf /tmp/packages/taipan-*.tar.gz && mv taipan-* 'moved elsewhere'")
check_installation("moved elsewhere/bin/taipan", "moved elsewhere/bin/taipan")
run("mv 'moved elsewhere' again && ln -s again/bin/taipan python")
expect_taipan("./python")
