package dev.ratelimit.internal.aop;

import dev.ratelimit.RateLimitException;
import dev.ratelimit.RateLimited;
import dev.ratelimit.Refusal;
import dev.ratelimit.internal.ThrottledLog;
import dev.ratelimit.internal.engine.Admission;
import dev.ratelimit.internal.engine.CallReservation;
import dev.ratelimit.internal.engine.Engine;
import dev.ratelimit.store.Charge;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.Lifecycle;
import org.springframework.context.event.ContextClosedEvent;

/**
 * Holds a message listener until it is admitted, since its container would soon drop a message that
 * is refused again and again. At shutdown the message is left with its broker:
 *
 * <ul>
 *   <li>Kafka: see {@link KafkaConsumers}.
 *   <li>JMS: the container waits for its listener, so the call fails and the session rolls back.
 *   <li>Rabbit: a failure might reject the message for good, so the wait goes on until the
 *       container has closed the channel, which returns it to the queue.
 * </ul>
 */
public final class ListenerWaits implements ApplicationListener<ContextClosedEvent>, AutoCloseable {

  /** The container whose thread is waiting. */
  @FunctionalInterface
  public interface Container {

    /** Called several times a second during a wait, which it ends by throwing. */
    void whileWaiting();
  }

  private static final String JMS_CONTAINERS =
      "org.springframework.jms.config.internalJmsListenerEndpointRegistry";
  private static final long ATTEND_MILLIS = 100;
  private static final long RETRY_MILLIS = 1000;
  private static final ThrottledLog log = new ThrottledLog(RateLimited.class);

  private final Engine engine;
  private final ApplicationContext context;
  private final Container kafka;
  private volatile @Nullable Lifecycle stoppingJms;
  private volatile boolean closed;

  public ListenerWaits(Engine engine, ApplicationContext context, Container kafka) {
    this.engine = engine;
    this.context = context;
    this.kafka = kafka;
  }

  void admit(LimitedCall call) {
    MethodRole role = call.method.role();
    while (true) {
      call.owing(call.dues().stream().map(due -> payDown(due, role)).toList());
      call.decided(await(call.charge().futureOnceStoresAnswer(), role, call::cancel));
      RateLimitException refusal = call.refusal();
      if (refusal == null || !waitsOut(call.method, refusal.refusal())) {
        return;
      }
      log.warn(call.method.label() + " holds its message and asks again. " + refusal.getMessage());
      await(
          new CompletableFuture<Boolean>()
              .completeOnTimeout(true, RETRY_MILLIS, TimeUnit.MILLISECONDS),
          role,
          call::cancel);
      call.workOutDuesAgain();
    }
  }

  /** As with a ban or a limit of 0, which only an operator ends. */
  private static boolean waitsOut(LimitedMethod method, Refusal refusal) {
    return method.rules().stream()
        .filter(rule -> refusal.rules().stream().anyMatch(rule::isOf))
        .allMatch(rule -> rule.maxWaitMillis() == AppliedRule.ENDLESS_WAIT);
  }

  /** A batch that costs more than ever fits is paid in parts, at the rule's pace. */
  private LimitedCall.Due payDown(LimitedCall.Due whole, MethodRole role) {
    Charge charge = whole.claim().charge();
    if (charge == null
        || whole.applied().maxWaitMillis() != AppliedRule.ENDLESS_WAIT
        || whole.claim().rule().isShadow()) {
      return whole;
    }
    long capacity = charge.quota().burst();
    LimitedCall.Due rest = whole;
    while (capacity > 0 && rest.claim().cost() > capacity) {
      try (CallReservation part = engine.open(false)) {
        Admission admission = part.charge(List.of(rest.claim().withCost(capacity)));
        if (await(admission.futureOnceStoresAnswer(), role, part::cancel).refusal() != null) {
          break;
        }
      }
      rest = rest.afterPaying(capacity);
    }
    return rest;
  }

  private <T> T await(CompletableFuture<T> awaited, MethodRole role, Runnable giveUp) {
    try {
      while (!awaited.isDone()) {
        attendTo(role);
        try {
          awaited.get(ATTEND_MILLIS, TimeUnit.MILLISECONDS);
        } catch (TimeoutException | ExecutionException seenNext) {
          // The loop looks at the future again.
        } catch (InterruptedException e) {
          Thread.currentThread().interrupt();
        }
      }
      return awaited.join();
    } catch (RuntimeException | Error stopped) {
      giveUp.run();
      throw stopped;
    }
  }

  private void attendTo(MethodRole role) {
    if (role == MethodRole.KAFKA_LISTENER) {
      kafka.whileWaiting();
    }
    // Not before the containers have stopped: each failure would use up a delivery attempt.
    Lifecycle jms = role == MethodRole.JMS_LISTENER ? stoppingJms : null;
    if (closed || Thread.currentThread().isInterrupted() || (jms != null && !jms.isRunning())) {
      throw new CancellationException(
          "The listener stopped while it waited for permits, and has not handled its message");
    }
  }

  @Override
  public void onApplicationEvent(ContextClosedEvent event) {
    if (event.getApplicationContext().equals(context) && context.containsBean(JMS_CONTAINERS)) {
      stoppingJms = context.getBean(JMS_CONTAINERS, Lifecycle.class);
    }
  }

  @Override
  public void close() {
    closed = true;
  }
}
