package dev.ratelimit.it.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.Ports;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** A real nginx in front of an application. A header tells it which peer to take a caller for. */
final class Nginx implements AutoCloseable {

  private static final String CONFIGURATION =
      """
      daemon off;
      master_process off;
      pid nginx.pid;
      events {}
      http {
        access_log off;
        client_body_temp_path body;
        proxy_temp_path proxy;
        fastcgi_temp_path fastcgi;
        uwsgi_temp_path uwsgi;
        scgi_temp_path scgi;
        server {
          listen 127.0.0.1:%d;
          set_real_ip_from 127.0.0.1;
          real_ip_header Peer;
          location / {
            proxy_pass http://127.0.0.1:%d;
            proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
          }
        }
      }
      """;

  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final int port = Ports.free();
  private final Process process;

  Nginx(Path directory, int upstreamPort) throws IOException {
    Files.writeString(directory.resolve("nginx.conf"), CONFIGURATION.formatted(port, upstreamPort));
    Path log = directory.resolve("nginx.log");
    process =
        new ProcessBuilder("nginx", "-p", directory.toString(), "-c", "nginx.conf", "-e", "stderr")
            .redirectError(log.toFile())
            .start();
    // The pid file is written once the socket listens.
    Poll.until(
        "nginx listens", () -> !process.isAlive() || Files.exists(directory.resolve("nginx.pid")));
    assertThat(process.isAlive()).as(Files.readString(log)).isTrue();
  }

  int status(String peer, String forwardedFor) throws IOException, InterruptedException {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/"))
            .headers("Peer", peer, "X-Forwarded-For", forwardedFor)
            .timeout(Duration.ofSeconds(60))
            .build();
    return client.send(request, HttpResponse.BodyHandlers.discarding()).statusCode();
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
