package dev.ratelimit.it;

import dev.ratelimit.testsupport.SharedRedis;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** An application on a real port of loopback, with a Redis key prefix of its own. */
public final class RunningApp implements AutoCloseable {

  private static final HttpClient CLIENT =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  /** Auto-configuration with Spring Security. */
  @EnableAutoConfiguration
  public static class Secured {}

  /** Auto-configuration as if Spring Security were not there. */
  @EnableAutoConfiguration(
      excludeName = {
        "org.springframework.boot.security.autoconfigure.SecurityAutoConfiguration",
        "org.springframework.boot.security.autoconfigure.UserDetailsServiceAutoConfiguration",
        "org.springframework.boot.security.autoconfigure.web.servlet.SecurityFilterAutoConfiguration",
        "org.springframework.boot.security.autoconfigure.web.servlet.ServletWebSecurityAutoConfiguration",
        "org.springframework.boot.security.autoconfigure.actuate.web.servlet.ManagementWebSecurityAutoConfiguration",
        "org.springframework.boot.security.autoconfigure.ReactiveUserDetailsServiceAutoConfiguration",
        "org.springframework.boot.security.autoconfigure.web.reactive.ReactiveWebSecurityAutoConfiguration",
        "org.springframework.boot.security.autoconfigure.actuate.web.reactive.ReactiveManagementWebSecurityAutoConfiguration",
        // Boot 3.5
        "org.springframework.boot.autoconfigure.security.reactive.ReactiveSecurityAutoConfiguration",
        "org.springframework.boot.autoconfigure.security.reactive.ReactiveUserDetailsServiceAutoConfiguration",
        "org.springframework.boot.actuate.autoconfigure.security.reactive.ReactiveManagementWebSecurityAutoConfiguration"
      })
  public static class Open {}

  private final ConfigurableApplicationContext context;

  /**
   * Starts the given classes, among them {@link Secured} or {@link Open}, with name=value lines.
   */
  public RunningApp(List<Class<?>> classes, String properties) {
    context =
        new SpringApplicationBuilder(classes.toArray(Class<?>[]::new))
            .properties(
                "server.address=127.0.0.1",
                "server.port=0",
                "server.shutdown=immediate",
                "spring.main.banner-mode=off",
                "spring.application.name=" + UUID.randomUUID(),
                "spring.data.redis.host=" + SharedRedis.host(),
                "spring.data.redis.port=" + SharedRedis.port(),
                "spring.data.redis.repositories.enabled=false")
            .properties(
                properties
                    .lines()
                    .map(String::strip)
                    .filter(line -> !line.isEmpty())
                    .toArray(String[]::new))
            .run();
  }

  public ConfigurableApplicationContext context() {
    return context;
  }

  public <T> T bean(Class<T> type) {
    return context.getBean(type);
  }

  public int port() {
    return context.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
  }

  /** Headers are names and values in turn. */
  public HttpResponse<String> get(String path, String... headers) {
    return send("GET", path, "", headers);
  }

  public HttpResponse<String> send(String method, String path, String body, String... headers) {
    return sendAsync(method, path, body, headers).join();
  }

  public CompletableFuture<HttpResponse<String>> sendAsync(
      String method, String path, String body, String... headers) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port() + path))
            .timeout(Duration.ofSeconds(60))
            .method(method, HttpRequest.BodyPublishers.ofString(body));
    if (headers.length > 0) {
      request.headers(headers);
    }
    return CLIENT.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString());
  }

  /** The statuses of so many GET requests, one after another. */
  public List<Integer> statuses(int requests, String path, String... headers) {
    return Stream.generate(() -> get(path, headers).statusCode()).limit(requests).toList();
  }

  @Override
  public void close() {
    context.close();
  }
}
