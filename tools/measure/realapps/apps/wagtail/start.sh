wagtail start site1 .
cat > site1/settings/local.py <<'END'
LANGUAGE_CODE = "nl"
WAGTAILADMIN_PERMITTED_LANGUAGES = [("nl", "Nederlands")]
WAGTAIL_ENABLE_UPDATE_CHECK = False
WAGTAIL_GRAVATAR_PROVIDER_URL = None
END
python manage.py migrate
DJANGO_SUPERUSER_PASSWORD=fixture-pass-1 python manage.py createsuperuser --noinput --username admin --email admin@example.test
exec python manage.py runserver --noreload 127.0.0.1:$PORT
