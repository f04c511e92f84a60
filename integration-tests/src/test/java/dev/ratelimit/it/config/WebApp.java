package dev.ratelimit.it.config;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** A web application with caches, which calls itself and prints the answers. */
@EnableAutoConfiguration
@EnableCaching
@RestController
class WebApp {

  @GetMapping("/")
  String home() {
    return "home";
  }

  public static void main(String[] arguments) throws IOException {
    try (var context = SpringApplication.run(WebApp.class, arguments)) {
      var home =
          URI.create(
              "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port"));
      List<Integer> statuses = new ArrayList<>();
      for (int i = 0; i < 3; i++) {
        statuses.add(((HttpURLConnection) home.toURL().openConnection()).getResponseCode());
      }
      System.out.printf(
          "statuses %s, caches %s%n",
          statuses, context.getBean(CacheManager.class).getClass().getSimpleName());
    }
  }
}
