"""Flask-AppBuilder's own administration, in Japanese."""
import os

from flask import Flask
from flask_appbuilder import SQLA, AppBuilder
from sqlalchemy import event
from sqlalchemy.engine import Engine

# Otherwise a deleted user's roles stay, and the next user, who gets the same id, cannot be added.
event.listen(Engine, "connect", lambda connection, _: connection.execute("PRAGMA foreign_keys=ON"))

app = Flask(__name__)
app.config.update(
    SECRET_KEY="fixture-key-for-a-throwaway-database",
    SQLALCHEMY_DATABASE_URI="sqlite:///" + os.path.abspath("app.db"),
    SQLALCHEMY_TRACK_MODIFICATIONS=False,
    BABEL_DEFAULT_LOCALE="ja",
    LANGUAGES={"ja": {"flag": "jp", "name": "Japanese"}},
)
security = AppBuilder(app, SQLA(app).session).sm
security.add_user("admin", "Ada", "Admin", "admin@example.test", security.find_role("Admin"), "fixture-pass-1")
app.run("127.0.0.1", int(os.environ["PORT"]))
