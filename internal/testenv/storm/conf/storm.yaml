storm.zookeeper.servers: ["127.0.0.1"]
storm.zookeeper.port: 6181
storm.local.hostname: "127.0.0.1"
nimbus.seeds: ["127.0.0.1"]
supervisor.slots.ports: [6700, 6701, 6702, 6703, 6704, 6705, 6706, 6707, 6708, 6709, 6710, 6711, 6712, 6713, 6714, 6715]

# Notice each change within a second.
nimbus.monitor.freq.secs: 1
supervisor.monitor.frequency.secs: 1
supervisor.heartbeat.frequency.secs: 1
task.refresh.poll.secs: 1
executor.metrics.frequency.secs: 2
storm.messaging.netty.max_wait_ms: 250

# On a busy machine, a slow process is not a dead one.
storm.zookeeper.session.timeout: 120000
storm.zookeeper.connection.timeout: 120000
nimbus.task.timeout.secs: 120
nimbus.task.launch.secs: 300
nimbus.supervisor.timeout.secs: 300
supervisor.worker.start.timeout.secs: 300
supervisor.worker.timeout.secs: 120
supervisor.thrift.socket.timeout.ms: 60000
blacklist.scheduler.tolerance.count: 1000

nimbus.thrift.threads: 16
nimbus.thrift.tls.threads: 4
supervisor.thrift.threads: 4

# Clusters would otherwise share one RocksDB, beside Storm's jars.
storm.metricstore.class: org.apache.storm.metricstore.NoOpMetricStore
