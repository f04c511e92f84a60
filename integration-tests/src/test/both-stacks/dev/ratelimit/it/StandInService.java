package dev.ratelimit.it;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** The partner or upstream of the manual's examples, on loopback. Each answer costs 40 tokens. */
public final class StandInService implements AutoCloseable {

  private final List<String> paths = new CopyOnWriteArrayList<>();
  private final HttpServer server =
      HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);

  public StandInService() throws IOException {
    server.createContext(
        "/",
        exchange -> {
          String path = exchange.getRequestURI().getPath();
          paths.add(path);
          String body =
              path.equals("/stream") ? "word\n".repeat(40) : "{\"text\": \"Hi\", \"tokens\": 40}";
          exchange.getRequestBody().readAllBytes();
          exchange.getResponseHeaders().add("Content-Type", "application/json");
          exchange.getResponseHeaders().add("X-Tokens", "40");
          exchange.sendResponseHeaders(200, body.length());
          exchange.getResponseBody().write(body.getBytes(UTF_8));
          exchange.close();
        });
    server.start();
  }

  public String hostAndPort() {
    return "127.0.0.1:" + server.getAddress().getPort();
  }

  /** Those of the requests that it has got. */
  public List<String> paths() {
    return paths;
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
