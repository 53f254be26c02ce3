echo '{"name": "site", "dependencies": {"apostrophe": "*", "@apostrophecms/vite": "*"}}' > package.json
mkdir -p db modules/@apostrophecms/home-page/views
echo '{% extends data.outerLayout %}{% block main %}<h1>Bienvenido</h1>{% endblock %}' > modules/@apostrophecms/home-page/views/page.html
mongod --dbpath db --bind_ip "$PWD/mongo.sock" --nounixsocket > mongod.log &
export APOS_MONGODB_URI="mongodb://$(node -p 'encodeURIComponent(process.cwd())')%2Fmongo.sock/site"
export ADDRESS=127.0.0.1 APOS_RELEASE_ID=1 NODE_ENV=production
# Building the editor takes most of a minute, so it is kept with the release.
built=node_modules/.editor.tar
if [ ! -f $built ]; then
  node app.cjs @apostrophecms/asset:build
  tar cf $built.new public apos-build
  mv $built.new $built
fi
tar xf $built
echo fixture-pass-1 | node app.cjs @apostrophecms/user:add admin admin
node app.cjs &
wait
