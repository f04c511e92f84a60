<!-- The report says what a replay has to say; the limiter's own log is about a running application. -->
<configuration>
  <root level="OFF"/>
</configuration>
