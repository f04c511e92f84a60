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
      JmhRunner.measure(new Workload(args[0]), List.of(args).subList(1, args.length))
          .forEach((change, figures) -> System.out.println(change + ": " + figures));
      return;
    }
    try (RedisProcess redis = RedisProcess.start()) {
      new Targets(wanted).run();
      new SqlTargets(wanted).run();
      new Footprint(redis, wanted).run();
      new OverHttp(redis, wanted).run();
      new Survey(redis, wanted).run();
      new MeteredSurvey(wanted).run();
    }
  }
}
