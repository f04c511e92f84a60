package dev.ratelimit.sample;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.testsupport.Ports;
import java.io.InputStream;
import java.net.CookieManager;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** The sample on a real port of loopback. */
final class Instance implements AutoCloseable {

  private static final HttpClient CLIENT =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private static final Pattern CSRF_TOKEN = Pattern.compile("name=\"_csrf\"[^>]* value=\"(.*?)\"");

  private final ConfigurableApplicationContext context;

  /** Starts with these extra beans and name=value settings. */
  Instance(Map<String, Object> beans, String... settings) {
    context =
        new SpringApplicationBuilder(SampleApplication.class)
            .main(SampleApplication.class)
            .initializers(context -> beans.forEach(context.getBeanFactory()::registerSingleton))
            .properties("server.port=0", "server.shutdown=immediate")
            .run(
                Stream.concat(Stream.of("server.address=" + Ports.LOOPBACK), Stream.of(settings))
                    .map(setting -> "--" + setting)
                    .toArray(String[]::new));
  }

  /** The timeout is long so that a busy machine is no outage. */
  static Instance onRedis(String host, int port, Map<String, Object> beans, String... settings) {
    Stream<String> redis =
        Stream.of(
            "spring.profiles.active=redis",
            "spring.data.redis.host=" + host,
            "spring.data.redis.port=" + port,
            "ratelimit.redis.timeout=5s");
    return new Instance(beans, Stream.concat(redis, Stream.of(settings)).toArray(String[]::new));
  }

  /** The header that signs in one of the sample's users. */
  static String[] as(String user) {
    return new String[] {"Authorization", basic(user)};
  }

  static String basic(String user) {
    return "Basic " + Base64.getEncoder().encodeToString((user + ":password").getBytes(UTF_8));
  }

  RateLimiter limiter() {
    return context.getBean(RateLimiter.class);
  }

  String url(String path) {
    String port = context.getEnvironment().getRequiredProperty("local.server.port");
    return "http://" + Ports.LOOPBACK + ":" + port + path;
  }

  /** Headers are names and values in turn. */
  HttpResponse<String> get(String path, String... headers) {
    return send("GET", path, headers).join();
  }

  CompletableFuture<HttpResponse<String>> send(String method, String path, String... headers) {
    HttpRequest.Builder request = request(path).method(method, BodyPublishers.noBody());
    if (headers.length > 0) {
      request.headers(headers);
    }
    return CLIENT.sendAsync(request.build(), BodyHandlers.ofString());
  }

  /** Returns once the headers have come. Closing the body hangs up. */
  HttpResponse<InputStream> open(String path, String... headers) {
    return CLIENT
        .sendAsync(request(path).headers(headers).build(), BodyHandlers.ofInputStream())
        .join();
  }

  /** Fills in the login form in a new session. */
  HttpResponse<String> logIn(String user, String password) {
    HttpClient browser = HttpClient.newBuilder().cookieHandler(new CookieManager()).build();
    String page =
        browser.sendAsync(request("/login").build(), BodyHandlers.ofString()).join().body();
    String token = CSRF_TOKEN.matcher(page).results().findFirst().orElseThrow().group(1);
    String form = "username=%s&password=%s&_csrf=%s".formatted(user, password, token);
    HttpRequest post =
        request("/login")
            .header("Content-Type", "application/x-www-form-urlencoded")
            .POST(BodyPublishers.ofString(form))
            .build();
    return browser.sendAsync(post, BodyHandlers.ofString()).join();
  }

  private HttpRequest.Builder request(String path) {
    return HttpRequest.newBuilder(URI.create(url(path))).timeout(Duration.ofMinutes(1));
  }

  @Override
  public void close() {
    context.close();
  }
}
