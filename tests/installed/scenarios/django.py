# Installs: django
import re
import urllib.parse

from _user import run, serving

run("env/bin/django-admin startproject shop . && env/bin/python manage.py migrate")
run("DJANGO_SUPERUSER_PASSWORD=secret env/bin/python manage.py createsuperuser --noinput --username ada --email ''")
with serving("env/bin/python manage.py runserver 127.0.0.1:8000", 8000) as fetch:

    def submit(path, **fields):
        token = re.search('name="csrfmiddlewaretoken" value="(.*?)"', fetch(path))[1]
        return fetch(path, urllib.parse.urlencode(fields | {"csrfmiddlewaretoken": token}).encode())

    assert "Site administration" in submit("/admin/login/?next=/admin/", username="ada", password="secret")
    assert "was added successfully" in submit("/admin/auth/group/add/", name="crème")
    assert "crème" in fetch("/admin/auth/group/")
