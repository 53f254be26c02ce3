mkdir data
# Pinning selfupdate to this release stops the look-up of the latest one.
cat > data/config.json <<END
{
  "settings": {
    "cert": "mesh.example.test", "wanOnly": true, "port": $PORT, "portBind": "127.0.0.1", "exactPorts": true, "tlsOffload": "127.0.0.1",
    "redirPort": 0, "mpsPort": 0, "selfUpdate": "1.1.55", "agentTimeStampServer": false, "autoBackup": false, "agentSignLock": false, "noAgentUpdate": 1
  },
  "domains": {"": {"allowedOrigin": true, "myServer": false}}
}
END
mesh="node node_modules/meshcentral --datapath $PWD/data --filespath $PWD/files"
$mesh --createaccount admin --pass fixture-pass-1 --email admin@example.test
$mesh --adminaccount admin
exec $mesh
