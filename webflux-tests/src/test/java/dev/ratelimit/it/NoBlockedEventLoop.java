package dev.ratelimit.it;

import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import reactor.blockhound.BlockHound;

/** Fails any test of this module in which the library blocks one of Reactor's threads. */
public final class NoBlockedEventLoop implements AfterEachCallback {
  private static final String TIMER_QUEUE =
      "java.util.concurrent.ScheduledThreadPoolExecutor$DelayedWorkQueue";
  private static final Queue<Throwable> blocked = new ConcurrentLinkedQueue<>();

  static {
    BlockHound.builder()
        .loadIntegrations()
        .allowBlockingCallsInside("ch.qos.logback.classic.Logger", "callAppenders")
        // The lock on the JDK's timer queue, which Reactor itself allows for adding a timer.
        .allowBlockingCallsInside(TIMER_QUEUE, "peek")
        .allowBlockingCallsInside(TIMER_QUEUE, "remove")
        // Likewise the lock on an executor's queue: an offer never waits for room.
        .allowBlockingCallsInside("java.util.concurrent.ThreadPoolExecutor", "execute")
        .blockingMethodCallback(method -> note(new Throwable(method.toString())))
        .install();
  }

  /** What Spring or a handler does further down the chain is not the library's doing. */
  private static void note(Throwable call) {
    for (StackTraceElement frame : call.getStackTrace()) {
      String type = frame.getClassName();
      if (type.startsWith("dev.ratelimit.internal.")) {
        blocked.add(call);
        return;
      }
      if (type.endsWith("DefaultWebFilterChain")
          || (type.startsWith("reactor.core.publisher.")
              && frame.getMethodName().matches("subscribe|onNext|onComplete"))
          || frame.getMethodName().matches("loadClass|<clinit>")) {
        return;
      }
    }
  }

  /** The blocking calls since this was last asked. */
  public static List<Throwable> drain() {
    return Stream.generate(blocked::poll).takeWhile(Objects::nonNull).toList();
  }

  @Override
  public void afterEach(ExtensionContext context) {
    List<Throwable> calls = drain();
    if (!calls.isEmpty()) {
      throw new AssertionError("The library blocked an event loop", calls.get(0));
    }
  }
}
