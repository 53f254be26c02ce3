redis-server --port 0 --unixsocket redis.sock --save '' &
until redis-cli -s redis.sock set greeting hello; do sleep 0.2; done
redis-commander --redis-socket "$PWD/redis.sock" --address 127.0.0.1 --port "$PORT" --nosave --noload &
wait
