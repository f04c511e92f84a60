<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.ratelimit</groupId>
    <artifactId>ratelimit-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>sample-app</artifactId>
  <name>Rate limiter sample</name>
  <description>A small paid API with its limits, and a playground for the algorithms.</description>

  <properties>
    <spring-boot.run.skip>false</spring-boot.run.skip>
    <!-- The tests are mostly start-up, which the optimising compiler only slows. -->
    <argLine>-XX:TieredStopAtLevel=1</argLine>
    <web.starter>spring-boot-starter-webmvc</web.starter>
    <web.test.starter>spring-boot-starter-webmvc-test</web.test.starter>
    <security.test.starter>spring-boot-starter-security-test</security.test.starter>
    <other.boot.tests>**/Boot3*</other.boot.tests>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.ratelimit</groupId>
      <artifactId>ratelimit-starter</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-data-redis</artifactId>
    </dependency>

    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>${web.starter}</artifactId>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-security</artifactId>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-actuator</artifactId>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-registry-prometheus</artifactId>
      <scope>runtime</scope>
    </dependency>

    <dependency>
      <groupId>dev.ratelimit</groupId>
      <artifactId>test-support</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>${web.test.starter}</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>${security.test.starter}</artifactId>
      <scope>test</scope>
    </dependency>
    <!-- For LinkageTest, since the library has code for Jedis and Jetty. -->
    <dependency>
      <groupId>redis.clients</groupId>
      <artifactId>jedis</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.eclipse.jetty</groupId>
      <artifactId>jetty-server</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.seleniumhq.selenium</groupId>
      <artifactId>selenium-chrome-driver</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <testExcludes>
            <testExclude>${other.boot.tests}</testExclude>
          </testExcludes>
        </configuration>
      </plugin>
      <plugin>
        <groupId>org.springframework.boot</groupId>
        <artifactId>spring-boot-maven-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>repackage</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <!-- These change the sample alone: the library is still the one built against the newest Boot. -->
  <profiles>
    <profile>
      <id>boot-4.1</id>
      <properties>
        <spring-boot.version>4.1.3</spring-boot.version>
      </properties>
      <build>
        <directory>target/boot-4.1</directory>
      </build>
    </profile>
    <profile>
      <id>boot-3.5</id>
      <properties>
        <spring-boot.version>3.5.16</spring-boot.version>
        <web.starter>spring-boot-starter-web</web.starter>
        <web.test.starter>spring-boot-starter-test</web.test.starter>
        <security.test.starter>spring-boot-test</security.test.starter>
        <other.boot.tests>**/Boot4*</other.boot.tests>
      </properties>
      <build>
        <directory>target/boot-3.5</directory>
      </build>
    </profile>
    <profile>
      <id>aot</id>
      <build>
        <directory>target/aot</directory>
        <plugins>
          <plugin>
            <groupId>org.springframework.boot</groupId>
            <artifactId>spring-boot-maven-plugin</artifactId>
            <executions>
              <execution>
                <id>process-aot</id>
                <phase>process-classes</phase>
                <goals>
                  <goal>process-aot</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-surefire-plugin</artifactId>
            <configuration>
              <systemPropertyVariables>
                <spring.aot.enabled>true</spring.aot.enabled>
              </systemPropertyVariables>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
