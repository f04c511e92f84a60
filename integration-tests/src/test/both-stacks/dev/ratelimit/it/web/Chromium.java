package dev.ratelimit.it.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.ratelimit.testsupport.Browser;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs a script in a real browser, on a page from a loopback port of its own. */
final class Chromium {

  private Chromium() {}

  /** What the script appends to the page's body. */
  static String textWrittenBy(String script, Path directory)
      throws IOException, InterruptedException {
    byte[] page = ("<body><script>" + script + "</script></body>").getBytes(UTF_8);
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          exchange.getResponseHeaders().add("Content-Type", "text/html");
          exchange.sendResponseHeaders(200, page.length);
          exchange.getResponseBody().write(page);
          exchange.close();
        });
    server.start();
    try {
      String dom = dom("http://127.0.0.1:" + server.getAddress().getPort(), directory);
      return dom.substring(dom.indexOf("</script>") + "</script>".length(), dom.indexOf("</body>"));
    } finally {
      server.stop(0);
    }
  }

  private static String dom(String url, Path directory) throws IOException, InterruptedException {
    List<String> command =
        new ArrayList<>(
            List.of(
                Browser.program().getPath(),
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--no-proxy-server",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--user-data-dir=" + directory.resolve("profile"),
                "--dump-dom",
                url));
    if (System.getProperty("user.name").equals("root")) {
      command.add("--no-sandbox");
    }
    Path dom = directory.resolve("dom.html");
    Path log = directory.resolve("chromium.log");
    Process browser =
        new ProcessBuilder(command)
            .redirectOutput(dom.toFile())
            .redirectError(log.toFile())
            .start();
    try {
      browser.waitFor(2, TimeUnit.MINUTES);
    } finally {
      browser.descendants().forEach(ProcessHandle::destroyForcibly);
      browser.destroyForcibly().waitFor();
    }
    assertThat(Files.readString(dom)).as(Files.readString(log)).contains("</body>");
    return Files.readString(dom);
  }
}
