cat > superset_config.py <<END
SECRET_KEY = "fixture-key-fixture-key-fixture-key"
SQLALCHEMY_DATABASE_URI = "sqlite:///$PWD/superset.db?check_same_thread=false"
BABEL_DEFAULT_LOCALE = "fr"
LANGUAGES = {"fr": {"flag": "fr", "name": "French"}}
# The pages hold a tracking pixel that has no setting, so the browser is told to load only the app's own images.
TALISMAN_CONFIG = {"content_security_policy": {"img-src": ["'self'", "blob:", "data:"]}, "force_https": False, "session_cookie_secure": False}
RATELIMIT_ENABLED = False
# The packaged wtforms-json breaks the sign-in form, and these flows do not need it.
import wtforms_json
wtforms_json.init = lambda: None
END
export SUPERSET_CONFIG_PATH=$PWD/superset_config.py FLASK_APP=superset
superset db upgrade
superset fab create-admin --username admin --password fixture-pass-1 --firstname Ada --lastname Admin --email admin@example.test
superset init
exec gunicorn --threads 6 --bind 127.0.0.1:$PORT 'superset.app:create_app()'
