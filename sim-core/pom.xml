<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.fenceline</groupId>
    <artifactId>fenceline</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>sim-core</artifactId>
  <description>Programs, the kernel builder, the memory model and the checker.</description>

  <dependencies>
    <dependency>
      <groupId>it.unimi.dsi</groupId>
      <artifactId>fastutil-core</artifactId>
      <version>8.5.18</version>
    </dependency>
  </dependencies>

  <build>
    <testResources>
      <!-- So that the golden reports can quote their kernels. -->
      <testResource>
        <directory>src/test/java</directory>
        <includes>
          <include>**/GoldenKernels.java</include>
        </includes>
      </testResource>
      <testResource>
        <directory>src/test/resources</directory>
      </testResource>
    </testResources>
  </build>

  <profiles>
    <profile>
      <id>api</id>
      <activation>
        <file>
          <exists>${basedir}/src/api/last-release.jar</exists>
        </file>
      </activation>
      <build>
        <plugins>
          <plugin>
            <groupId>com.github.siom79.japicmp</groupId>
            <artifactId>japicmp-maven-plugin</artifactId>
            <executions>
              <!-- Users implement these, so a new abstract method would break them. -->
              <execution>
                <id>implementers</id>
                <goals>
                  <goal>cmp</goal>
                </goals>
                <configuration>
                  <parameter>
                    <includes>
                      <include>dev.fenceline.kernel.Kernel</include>
                      <include>dev.fenceline.device.Backend</include>
                      <include>dev.fenceline.device.Memory</include>
                    </includes>
                  </parameter>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
