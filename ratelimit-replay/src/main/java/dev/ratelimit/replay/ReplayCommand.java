package dev.ratelimit.replay;

import dev.ratelimit.internal.http.Forwarding;
import dev.ratelimit.internal.rule.InvalidConfigurationException;
import dev.ratelimit.replay.log.LogException;
import dev.ratelimit.replay.log.LogOptions;
import dev.ratelimit.replay.log.Request;
import dev.ratelimit.replay.log.Timeline;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The command line. */
@Command(
    name = "scripts/replay",
    sortOptions = false,
    description = "Reports what rate limit rules would have done to recorded traffic.")
@SuppressWarnings({"NullAway.Init", "FieldCanBeFinal"}) // picocli sets the fields
public final class ReplayCommand implements Runnable {

  @Spec private CommandSpec spec;

  @Parameters(
      index = "0",
      paramLabel = "RULES",
      description = "An application's .yml or .properties file.")
  private Path rules;

  @Parameters(
      index = "1..*",
      arity = "1..*",
      paramLabel = "LOG",
      description =
          "Logs of servers, proxies and load balancers, as text, JSON lines or tables, merged by"
              + " time. *.gz, *.bz2, *.xz and *.zst are unpacked; - is the standard input.")
  private List<Path> logs;

  @Option(names = "--alone", description = "Judge each rule as if it were the only one.")
  private boolean alone;

  @Option(names = "--profile", split = ",", paramLabel = "NAME", description = "A Spring profile.")
  private List<String> profiles = new ArrayList<>();

  @Option(names = "--set", paramLabel = "PROPERTY=VALUE", description = "Override a property.")
  private Map<String, String> overrides = new LinkedHashMap<>();

  @Option(
      names = "--field",
      paramLabel = "FIELD=NAME",
      description =
          "The log's name for time, date, client, forwarded-for, request, method, path, query,"
              + " status, user or header:NAME. An empty name leaves the field unread.")
  private Map<String, String> fieldNames = new LinkedHashMap<>();

  @Option(
      names = "--time-format",
      paramLabel = "PATTERN",
      description = "Such as 'M/d/yyyy H:mm:ss'. For numbers: seconds, or spreadsheet for days.")
  private @Nullable String timeFormat;

  @Option(
      names = "--zone",
      paramLabel = "ZONE",
      description = "The zone of times that name none, such as Europe/Berlin (UTC).")
  private @Nullable ZoneId zone;

  @Option(
      names = "--reorder",
      paramLabel = "LINES",
      defaultValue = "100000",
      description = "How far out of order a line may be (${DEFAULT-VALUE}).")
  private int reorder;

  @Option(
      names = "--redis",
      paramLabel = "URL",
      description = "Decide in this Redis, under a throw-away key prefix, and not in memory.")
  private @Nullable String redis;

  @Option(
      names = "--jdbc",
      paramLabel = "URL",
      description = "Decide in this database, in a throw-away table, and not in memory.")
  private @Nullable String jdbc;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  @SuppressWarnings("UnusedVariable") // picocli reads it
  private boolean help;

  private ReplayCommand() {}

  /** Exits with 0 after a report, and with 2 if the input allows none. */
  public static void main(String[] args) {
    System.exit(commandLine().execute(args));
  }

  static CommandLine commandLine() {
    return new CommandLine(new ReplayCommand())
        .setExecutionExceptionHandler((failure, command, parsed) -> explain(failure, command));
  }

  private static int explain(Exception failure, CommandLine command) throws Exception {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof InvalidConfigurationException
          || cause instanceof ReplayException
          || cause instanceof LogException) {
        command.getErr().println(cause.getMessage());
        return CommandLine.ExitCode.USAGE;
      }
    }
    throw failure;
  }

  @Override
  public void run() {
    if (reorder < 0) {
      throw new ReplayException("--reorder cannot be negative");
    }
    if (redis != null && jdbc != null) {
      throw new ReplayException("Give --redis or --jdbc, not both");
    }
    RulesFile file = RulesFile.load(rules, profiles, overrides);
    try (var sandbox = new Sandbox(file, redis, jdbc);
        var timeline = new Timeline(logs, logOptions(sandbox), reorder)) {
      var progress = new Progress(timeline, spec.commandLine().getErr(), System::nanoTime);
      Request first = Objects.requireNonNull(timeline.next());
      var replay = new Replay(sandbox, file, first, alone);
      for (Request request = first; request != null; request = timeline.next()) {
        replay.accept(request);
        progress.reached(replay.requests, request.millis());
      }
      new Report(replay, timeline, spec.commandLine().getOut()).write();
    }
  }

  private LogOptions logOptions(Sandbox sandbox) {
    Forwarding forwarding = sandbox.forwarding();
    return new LogOptions(
        fieldNames,
        timeFormat,
        zone,
        sandbox.headerNames(),
        forwarding.trusted(),
        forwarding.header());
  }
}
