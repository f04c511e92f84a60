package dev.ratelimit.bench;

import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.Ports;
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
import java.util.stream.Stream;
import org.springframework.util.Assert;

/** Requests a second from wrk. The servers take turns, so that drift affects all alike. */
record OverHttp(Predicate<String> wanted) {

  private static final int ROUND_SECONDS = 1;
  private static final int ROUNDS = 11;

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

  private record Entrant(int port, Process process, Servers servers, List<Figures> rounds) {
    String url(String path) {
      return "http://127.0.0.1:" + port + path;
    }
  }

  void run() throws Exception {
    // On a servlet container the compiler shares the cores with 64 busy threads, and needs longer.
    compare(
        "HTTP through the reactive gateway",
        Gateway.class,
        "gateway store=redis algorithm=token-bucket warmup=20 jvms=3",
        "who=nobody",
        "who=request-rate-limiter",
        "who=ours");
    compare(
        "HTTP on Tomcat",
        Server.class,
        "warmup=60",
        "who=headers warmup=30",
        "who=ours store=memory warmup=30",
        "who=script store=redis",
        "who=ours store=redis");
  }

  /** The first contestant limits nothing. */
  private void compare(String title, Class<?> application, String words, String... contestants)
      throws IOException {
    if (!wanted.test(title)) {
      return;
    }
    var base = new Workload(words + " -Xms1g -Xmx1g key=header:" + Server.KEY_HEADER);
    List<Starts> results = Stream.of(contestants).map(each -> new Starts()).toList();
    for (int start = 0; start < base.number("jvms", 1); start++) {
      List<Entrant> entrants = new ArrayList<>();
      try {
        for (String contestant : contestants) {
          entrants.add(start(application, base.with(contestant)));
        }
        takeTurns(entrants);
      } finally {
        for (Entrant entrant : entrants) {
          entrant.process().destroyForcibly();
          entrant.servers().close();
        }
      }
      for (int i = 0; i < contestants.length; i++) {
        results.get(i).add(entrants.get(i).rounds());
      }
    }
    print(title, contestants, results);
  }

  private static Entrant start(Class<?> application, Workload workload) throws IOException {
    int port = Ports.free();
    var servers = Servers.start(workload);
    Process process =
        Jvm.running(application, servers.workload.with("http=" + port)).inheritIO().start();
    return new Entrant(port, process, servers, new ArrayList<>());
  }

  private static void takeTurns(List<Entrant> entrants) throws IOException {
    Path script = Files.writeString(Files.createTempFile("requests", ".lua"), REQUESTS);
    try {
      for (Entrant entrant : entrants) {
        Poll.until("A server listens", () -> !voidDecisions(entrant).isEmpty());
      }
      for (Entrant entrant : entrants) {
        wrk(entrant, script, entrant.servers().workload.number("warmup", 0));
      }
      for (int round = 0; round < ROUNDS; round++) {
        for (Entrant entrant : entrants) {
          entrant.rounds().add(Figures.ofRate(wrk(entrant, script, ROUND_SECONDS)));
        }
      }
    } finally {
      Files.delete(script);
    }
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

  private static void print(String title, String[] contestants, List<Starts> results) {
    Starts bare = results.get(0);
    Table.heading(title, "Limiter", "Requests/s", "× without a limit", "Added µs");
    for (int i = 0; i < contestants.length; i++) {
      Starts each = results.get(i);
      Table.row(
          contestants[i].replace("who=", ""),
          each.rate(),
          each.times(bare),
          Table.number(1e6 / each.median().perSecond() - 1e6 / bare.median().perSecond()));
    }
  }
}
