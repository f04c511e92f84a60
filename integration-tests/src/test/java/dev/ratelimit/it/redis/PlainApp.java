package dev.ratelimit.it.redis;

import dev.ratelimit.it.RunningApp;
import dev.ratelimit.testsupport.RedisProcess;
import java.io.IOException;
import java.util.List;
import org.springframework.boot.SpringApplication;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Answers every path. As a program, it runs until its standard input closes. */
@RestController
class PlainApp {

  static RunningApp start(RedisProcess redis, String properties) {
    return new RunningApp(
        List.of(RunningApp.Open.class, PlainApp.class),
        "ratelimit.store=redis\nspring.data.redis.port="
            + redis.port()
            + "\nspring.data.redis.host="
            + redis.host()
            + "\n"
            + properties);
  }

  @GetMapping("/{path}")
  String answer() {
    return "ok";
  }

  public static void main(String[] args) throws IOException {
    var context =
        SpringApplication.run(new Class<?>[] {RunningApp.Open.class, PlainApp.class}, args);
    System.in.readAllBytes();
    context.close();
  }
}
