<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.fenceline</groupId>
    <artifactId>fenceline</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>sim-models</artifactId>
  <description>Ports of synchronisation protocols, and collectives built on them.</description>

  <dependencies>
    <dependency>
      <groupId>dev.fenceline</groupId>
      <artifactId>sim-core</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <!-- Reports quote a port's lines from its sources, so those travel in the jar. -->
      <resource>
        <directory>src/main/java</directory>
        <excludes>
          <exclude>module-info.java</exclude>
        </excludes>
      </resource>
    </resources>
  </build>
</project>
