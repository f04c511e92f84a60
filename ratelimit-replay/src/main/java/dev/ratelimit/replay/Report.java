package dev.ratelimit.replay;

import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.rule.RuleSummary;
import dev.ratelimit.replay.log.FileSummary;
import dev.ratelimit.replay.log.Timeline;
import java.io.PrintWriter;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** Writes what a replay found. Like the limiter's own log, it shows no key. */
record Report(Replay replay, Timeline timeline, PrintWriter out) {

  private static final List<String> HEADINGS =
      List.of(
          "rule",
          "limit",
          "algorithm",
          "requests",
          "admitted",
          "refused",
          "clients",
          "clients refused",
          "worst burst");
  private static final int TEXT_COLUMNS = 3;

  void write() {
    input();
    out.println();
    table();
    out.println();
    totals();
    out.println();
    out.println("What the log cannot tell, and what was assumed:");
    Assumptions.of(replay, timeline.files()).forEach(each -> out.println("- " + each));
  }

  @SuppressWarnings("AnnotateFormatMethod") // the annotation is Error Prone's own
  private void line(String format, Object... values) {
    out.println(String.format(Locale.ROOT, format, values));
  }

  private void input() {
    line(
        "Replayed %d requests from %s clients, %s to %s.",
        replay.requests,
        replay.clients,
        Instant.ofEpochMilli(replay.firstMillis),
        Instant.ofEpochMilli(replay.lastMillis));
    timeline.files().forEach(file -> line("Read %s as: %s", file.file(), file.format()));
    line(
        "Unreadable lines: %d", timeline.files().stream().mapToLong(FileSummary::unreadable).sum());
    for (FileSummary file : timeline.files()) {
      file.firstUnreadable()
          .forEach((number, reason) -> line("  %s, line %d: %s", file.file(), number, reason));
    }
    if (timeline.late() > 0) {
      line(
          "Left out for being too far out of order: %d. Sort the log, or raise --reorder.",
          timeline.late());
    }
  }

  private void table() {
    List<List<String>> rows = new ArrayList<>(List.of(HEADINGS));
    replay.trials.values().forEach(trial -> rows.add(row(trial)));
    var format = new StringJoiner("  ");
    for (int i = 0; i < HEADINGS.size(); i++) {
      int column = i;
      int width = rows.stream().mapToInt(row -> row.get(column).length()).max().orElseThrow();
      format.add("%" + (column < TEXT_COLUMNS ? "-" : "") + width + "s");
    }
    rows.forEach(row -> line(format.toString(), row.toArray()));
  }

  private static List<String> row(RuleTrial trial) {
    Rule rule = trial.rule;
    Map<String, Object> settings = RuleSummary.of(rule);
    return Stream.of(
            rule.name() + (rule.isShadow() ? " (shadow)" : ""),
            settings.get("limit") + "/" + settings.get("window"),
            rule.algorithmName(),
            trial.requests,
            trial.admitted,
            trial.refused,
            trial.clients,
            trial.refusedClients,
            trial.burst.worst())
        .map(String::valueOf)
        .toList();
  }

  private void totals() {
    if (replay.alone) {
      line("Each rule was judged alone.");
    } else {
      line(
          "Together the enforced rules refuse %d requests (%.1f%%) from %s clients.",
          replay.refused, 100.0 * replay.refused / replay.requests, replay.refusedClients);
    }
    if (replay.unmatched + replay.exempt > 0) {
      line("Matched no rule: %d. From exempt addresses: %d.", replay.unmatched, replay.exempt);
    }
    for (RuleTrial trial : replay.trials.values()) {
      if (trial.delayed > 0) {
        line(
            "%s holds %d of its admitted requests, for up to %d ms.",
            trial.rule.name(), trial.delayed, trial.longestDelayMillis);
      }
    }
  }
}
