# Etherpad runs only from a folder named src. It has no setting for its update check, so the copy loses that.
cp -R node_modules/ep_etherpad-lite/ src
echo 'exports.check = () => {};' > src/node/utils/UpdateCheck.js
packages=$(readlink node_modules)
rm node_modules
mkdir node_modules var
ln -s ../src node_modules/ep_etherpad-lite
mkdir -p src/node_modules
for package in "$packages"/*; do
  name=$(basename "$package")
  [ "$name" = ep_etherpad-lite ] || [ -e "src/node_modules/$name" ] || ln -s "$package" src/node_modules/
done
printf fixture-key > APIKEY.txt
cat > settings.json <<END
{"ip": "127.0.0.1", "port": $PORT, "skinName": "colibris", "minify": false, "dbType": "dirty", "dbSettings": {"filename": "var/dirty.db"},
 "defaultPadText": "", "suppressErrorsInPadText": true, "commitRateLimiting": {"duration": 1, "points": 100}}
END
export npm_config_update_notifier=false
exec node src/node/server.js
