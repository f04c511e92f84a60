package dev.ratelimit.limiter;

import dev.ratelimit.RuleDecision;
import dev.ratelimit.rule.Caller;
import dev.ratelimit.rule.Rules;
import java.lang.reflect.Method;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A request on its way through the application, as the aspect sees it. */
public interface Visit extends Caller {

  /** Finds the request that this thread is serving. */
  @FunctionalInterface
  interface Finder {
    @Nullable Visit current();
  }

  /** The rules as they were when the request arrived. */
  Rules.Snapshot rules();

  boolean isExempt();

  /** The ledger that the filter and the controller method share. */
  Ledger ledger();

  /** Whether this call is the one that the request was dispatched to. True once per dispatch. */
  boolean entersHandler(Method method);

  /** Lets these decisions into the response's quota headers. */
  void show(List<RuleDecision> standings);
}
