<Configuration shutdownHook="disable">
  <Appenders>
    <File name="log" fileName="${sys:workers.artifacts}/${sys:storm.id}/${sys:worker.port}/${sys:logfile.name}">
      <PatternLayout charset="UTF-8" pattern="%d{HH:mm:ss.SSS} %c{1.} %t [%p] %msg%n"/>
    </File>
  </Appenders>
  <Loggers>
    <Logger name="org.apache.storm.shade" level="warn"/>
    <Root level="info"><AppenderRef ref="log"/></Root>
  </Loggers>
</Configuration>
