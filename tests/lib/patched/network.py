"""What the packed Lib gets wrong without its patches."""
import http.client
import io
import ipaddress
import types
import urllib.request


def refuses(reply):
    response = http.client.HTTPResponse(types.SimpleNamespace(makefile=lambda _: io.BytesIO(reply)))
    try:
        response.begin()
        response.read()
    except http.client.HTTPException as error:
        return "got more than" in str(error)
    return False


interim, final = b"HTTP/1.1 100 Continue\r\n\r\n", b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n"
assert [refuses(interim * count + final) for count in (99, 100)] == [False, True]
assert [refuses(final + b"A: b\r\n" * count) for count in (100, 101)] == [False, True]

passwords = urllib.request.HTTPPasswordMgr()
passwords.add_password("realm", "https://example.test/", "user", "secret")
assert passwords.find_user_password("realm", "https://example.test/a") == ("user", "secret")
assert passwords.find_user_password("realm", "http://example.test/a") == (None, None)

assert ipaddress.ip_address("fe80::1%eth0").exploded == "fe80:0000:0000:0000:0000:0000:0000:0001%eth0"
