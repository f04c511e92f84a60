package dev.ratelimit.it.annotation;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.testsupport.Ports;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** An application that sets up only the libraries which it is asked for. */
public final class App implements AutoCloseable {

  /** The libraries on this module's class path that would start by themselves. */
  public enum Library {
    KAFKA("kafka.autoconfigure.KafkaAutoConfiguration"),
    RABBIT("rabbitmq.autoconfigure.RabbitAutoConfiguration"),
    JMS("artemis.autoconfigure.ArtemisAutoConfiguration"),
    MVC(
        "webmvc.autoconfigure.DispatcherServletAutoConfiguration",
        "webmvc.autoconfigure.error.ErrorMvcAutoConfiguration"),
    /** On Netty, which Boot would pass over for Tomcat. */
    WEBFLUX("webflux.autoconfigure.HttpHandlerAutoConfiguration"),
    JERSEY("jersey.autoconfigure.JerseyAutoConfiguration"),
    GRAPHQL("graphql.autoconfigure.GraphQlAutoConfiguration");

    @SuppressWarnings("ImmutableEnumChecker")
    private final List<String> configurations;

    Library(String... configurations) {
      this.configurations = List.of(configurations);
    }
  }

  @EnableAutoConfiguration
  static class Auto {}

  private static final HttpClient CLIENT =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private final ConfigurableApplicationContext context;

  /**
   * A setting is "name=value", or a rule's name and then its own, as in "api limit=5 window=1m".
   */
  public App(Set<Library> libraries, String settings, Class<?>... beans) {
    String excluded =
        Stream.concat(
                Stream.of(Library.values())
                    .filter(library -> !libraries.contains(library))
                    .flatMap(library -> library.configurations.stream()),
                Stream.of("tomcat.autoconfigure.reactive.TomcatReactiveWebServerAutoConfiguration"))
            .map("org.springframework.boot."::concat)
            .collect(Collectors.joining(","));
    context =
        new SpringApplicationBuilder(Auto.class)
            .sources(beans)
            .web(
                libraries.contains(Library.WEBFLUX)
                    ? WebApplicationType.REACTIVE
                    : libraries.contains(Library.MVC) || libraries.contains(Library.JERSEY)
                        ? WebApplicationType.SERVLET
                        : WebApplicationType.NONE)
            .properties(
                "spring.autoconfigure.exclude=" + excluded,
                "server.address=" + Ports.LOOPBACK,
                "server.port=0",
                "server.shutdown=immediate",
                "spring.main.banner-mode=off",
                "spring.data.redis.repositories.enabled=false",
                "ratelimit.redis.timeout=30s",
                "spring.application.name=" + UUID.randomUUID())
            .properties(settings.lines().flatMap(App::properties).toArray(String[]::new))
            .run();
  }

  private static Stream<String> properties(String line) {
    List<String> words = List.of(line.strip().split(" +"));
    return words.get(0).contains("=")
        ? Stream.of(line.strip())
        : words.stream().skip(1).map(each -> "ratelimit.rules." + words.get(0) + "." + each);
  }

  public static String onRedis(String host, int port) {
    return "ratelimit.store=redis\nspring.data.redis.host=%s\nspring.data.redis.port=%d\n"
        .formatted(host, port);
  }

  public <T> T bean(Class<T> type) {
    return context.getBean(type);
  }

  public RateLimiter limiter() {
    return bean(RateLimiter.class);
  }

  public long left(String rule, String key) {
    return limiter().peek(rule, key).remaining();
  }

  public int port() {
    return context.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
  }

  /** Headers are names and values in turn. */
  public HttpResponse<String> get(String path, String... headers) {
    return send("GET", path, "", headers).join();
  }

  public CompletableFuture<HttpResponse<String>> send(
      String method, String path, String json, String... headers) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create("http://" + Ports.LOOPBACK + ":" + port() + path))
            .timeout(Duration.ofSeconds(60))
            .header("Content-Type", "application/json")
            .method(method, HttpRequest.BodyPublishers.ofString(json));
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
