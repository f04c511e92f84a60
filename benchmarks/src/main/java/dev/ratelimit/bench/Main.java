package dev.ratelimit.bench;

import dev.ratelimit.testsupport.RedisProcess;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * Runs the rows whose titles match any argument as a regular expression; with none, all. Or, given
 * a {@link Workload} and changes to it, compares those: {@code keys=1 who=ours who=bucket4j}.
 */
public final class Main {

  private Main() {}

  public static void main(String[] args) throws Exception {
    Predicate<String> wanted = Pattern.compile("(?i)" + String.join("|", args)).asPredicate();
    System.out.printf(
        "%d cores, Java %s%n", Runtime.getRuntime().availableProcessors(), Runtime.version());
    if (args.length > 1 && args[0].contains("=")) {
      var base = new Workload(args[0]);
      List<String> changes = List.of(args).subList(1, args.length);
      if (base.list("callers").findAny().isPresent()) {
        Sweep.print(args[0], base, changes);
      } else {
        Comparisons.print(args[0], JmhRunner.measure(base, changes));
      }
      return;
    }
    new Sweep(wanted).run();
    new Comparisons(wanted).run();
    new OverHttp(wanted).run();
    new Survey(wanted).run();
    try (RedisProcess redis = RedisProcess.start()) {
      new Footprint(redis, wanted).run();
    }
  }
}
