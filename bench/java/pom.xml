<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.springframework.boot</groupId>
    <artifactId>spring-boot-starter-parent</artifactId>
    <version>3.5.6</version>
    <relativePath/>
  </parent>
  <groupId>upspout</groupId>
  <artifactId>bench</artifactId>
  <version>0</version>
  <description>The benchmarks' workloads, as a Java team writes them with Storm and Spring Boot.</description>

  <properties>
    <java.version>17</java.version>
    <start-class>upspout.bench.Main</start-class>
  </properties>

  <repositories>
    <!-- Storm's parent names this second repository, which the client does not need. -->
    <repository>
      <id>clojars</id>
      <url>file:///nonexistent</url>
      <releases><enabled>false</enabled></releases>
      <snapshots><enabled>false</enabled></snapshots>
    </repository>
  </repositories>

  <dependencies>
    <dependency>
      <groupId>org.apache.storm</groupId>
      <artifactId>storm-server</artifactId>
      <version>2.8.3</version>
      <scope>provided</scope>
      <exclusions>
        <exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.apache.storm</groupId>
      <artifactId>storm-client</artifactId>
      <version>2.8.3</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter</artifactId>
      <exclusions>
        <!-- A worker brings its own logging. -->
        <exclusion><groupId>org.springframework.boot</groupId><artifactId>spring-boot-starter-logging</artifactId></exclusion>
      </exclusions>
    </dependency>
  </dependencies>

  <build>
    <finalName>bench</finalName>
    <plugins>
      <plugin><artifactId>maven-shade-plugin</artifactId></plugin>
    </plugins>
  </build>
</project>
