# Actual's own better-sqlite3 needs a compiler; the next release comes built.
rm -rf node_modules/@actual-app/*/node_modules/better-sqlite3
# The update check is on until a browser says otherwise, so a copy of the pages is served without it.
cp -R node_modules/@actual-app/web/build web
for file in $(grep -rl --include='*.js' 'globalPrefs&&globalPrefs.notifyWhenUpdateIsAvailable' web); do
  sed -i.old 's/globalPrefs&&globalPrefs.notifyWhenUpdateIsAvailable/false/' "$file"
done
# Each new browser fetches some 200 files, and the limit of 500 a minute has no setting.
sed -i.old 's/max: 500,/max: 500000,/' node_modules/@actual-app/sync-server/build/chunks/app-*.js
mkdir data
mv web/index.html . # so that / answers only once the budget is there
ACTUAL_WEB_ROOT=$PWD/web ACTUAL_DATA_DIR=$PWD/data ACTUAL_HOSTNAME=127.0.0.1 ACTUAL_PORT=$PORT actual-server &
until curl -fs "$APP/account/needs-bootstrap"; do sleep 0.3; done
curl -fs "$APP/account/bootstrap" -H 'content-type: application/json' -d '{"password": "fixture-pass-1"}' >/dev/null
node budget.cjs seed
mv index.html web
wait
