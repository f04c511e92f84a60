package dev.ratelimit.bench;

import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.Ports;
import dev.ratelimit.testsupport.RedisProcess;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.util.Assert;

/** Requests a second from wrk. The servers take turns, so that drift affects all alike. */
record OverHttp(RedisProcess redis, Predicate<String> wanted) {

  /** The compiler shares the cores with 64 busy threads, and needs most of a minute. */
  private static final int WARM_UP_SECONDS = 60;

  private static final int ROUND_SECONDS = 2;
  private static final int ROUNDS = 21;

  private static final String REQUESTS =
      """
      local requests, turn = {}, 0
      init = function()
        for i = 1, 10000 do requests[i] = wrk.format("GET", nil, { ["%s"] = "client-" .. i }) end
      end
      request = function()
        turn = (turn + 7919) %% 10000
        return requests[turn + 1]
      end
      """
          .formatted(Server.KEY_HEADER);

  private record Entrant(String name, int port, Process process, List<Double> rates) {

    String url(String path) {
      return "http://127.0.0.1:" + port + path;
    }

    double rate() {
      return rates.stream().sorted().toList().get(rates.size() / 2);
    }

    double micros() {
      return 1e6 / rate();
    }
  }

  void run() throws Exception {
    if (!wanted.test("HTTP")) {
      return;
    }
    redis.command("FLUSHALL");
    Path script = Files.writeString(Files.createTempFile("requests", ".lua"), REQUESTS);
    List<Entrant> entrants = new ArrayList<>();
    try {
      entrants.add(start("headers alone", "who=headers"));
      entrants.add(start("ours, memory", "store=memory"));
      entrants.add(start("script, Redis", "who=script store=redis"));
      entrants.add(start("bucket4j, Redis", "who=bucket4j store=redis"));
      entrants.add(start("ours, Redis", "store=redis"));
      for (Entrant entrant : entrants) {
        Poll.until(entrant.name() + " listens", () -> !voidDecisions(entrant).isEmpty());
      }
      for (Entrant entrant : entrants) {
        wrk(entrant, script, WARM_UP_SECONDS);
      }
      for (int round = 0; round < ROUNDS; round++) {
        for (Entrant entrant : entrants) {
          entrant.rates().add(wrk(entrant, script, ROUND_SECONDS));
        }
      }
      print(entrants);
    } finally {
      entrants.forEach(entrant -> entrant.process().destroyForcibly());
      Files.delete(script);
    }
  }

  private Entrant start(String name, String words) throws IOException {
    int port = Ports.free();
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(JmhRunner.JVM);
    command.addAll(List.of("-Xms1g", "-Xmx1g", "-cp", System.getProperty("java.class.path")));
    command.add(Server.class.getName());
    command.add(
        "key=header:"
            + Server.KEY_HEADER
            + " port="
            + redis.port()
            + " http="
            + port
            + " "
            + words);
    return new Entrant(
        name, port, new ProcessBuilder(command).inheritIO().start(), new ArrayList<>());
  }

  private static double wrk(Entrant entrant, Path script, int seconds) throws IOException {
    Process wrk =
        new ProcessBuilder(
                "wrk",
                "-t1",
                "-c64",
                "-d" + seconds + "s",
                "-s",
                script.toString(),
                entrant.url(App.PATH))
            .redirectErrorStream(true)
            .start();
    String report = new String(wrk.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    Matcher rate = Pattern.compile("Requests/sec:\\s*([\\d.]+)").matcher(report);
    Assert.state(rate.find() && !report.contains("Non-2xx"), () -> "Void: " + report);
    Assert.state(voidDecisions(entrant).equals("0"), "Void: some decisions were not the store's");
    return Double.parseDouble(rate.group(1));
  }

  /** Empty as long as the server does not listen. */
  private static String voidDecisions(Entrant entrant) {
    try (var body = URI.create(entrant.url("/void")).toURL().openStream()) {
      return new String(body.readAllBytes(), StandardCharsets.UTF_8);
    } catch (IOException notYet) {
      return "";
    }
  }

  private static void print(List<Entrant> entrants) {
    Entrant bare = entrants.get(0);
    Table.heading(
        "HTTP, 64 connections, 10,000 keys", "Filter", "Requests/s", "× headers alone", "Added µs");
    for (Entrant each : entrants) {
      Table.row(
          each.name(),
          Table.rate(each.rate()),
          Table.number(each.rate() / bare.rate()),
          Table.number(each.micros() - bare.micros()));
    }
    double bestPeer = Math.min(entrants.get(2).micros(), entrants.get(3).micros()) - bare.micros();
    System.out.printf(
        "%nTargets: in memory 0.95 × headers alone; on Redis half the time that the best peer adds."
            + " Ours adds %s of it.%n",
        Table.number((entrants.get(4).micros() - bare.micros()) / bestPeer));
  }
}
