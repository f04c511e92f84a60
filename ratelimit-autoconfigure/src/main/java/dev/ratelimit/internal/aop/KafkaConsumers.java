package dev.ratelimit.internal.aop;

import dev.ratelimit.RateLimited;
import dev.ratelimit.internal.PrivateMembers;
import dev.ratelimit.internal.ThrottledLog;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.springframework.beans.BeansException;
import org.springframework.context.ApplicationListener;
import org.springframework.kafka.event.ConsumerStartedEvent;
import org.springframework.kafka.event.ConsumerStoppingEvent;
import org.springframework.kafka.event.KafkaEvent;
import org.springframework.kafka.listener.MessageListenerContainer;

/**
 * Keeps a waiting listener's consumer in its group. One that does not poll within {@code
 * max.poll.interval.ms} loses its partitions and cannot commit, so it would be given the same
 * records for ever.
 */
public final class KafkaConsumers
    implements ListenerWaits.Container, ApplicationListener<KafkaEvent> {

  /** An error, since a container's error handler may skip a record that fails with an exception. */
  @SuppressWarnings("serial")
  private static final class RecordLeftForRestart extends Error {
    RecordLeftForRestart() {
      super(
          "The listener stopped while it waited for permits. Kafka will deliver its record again",
          null,
          false,
          false);
    }
  }

  private static final ThrottledLog log = new ThrottledLog(RateLimited.class);

  private static final ThreadLocal<MessageListenerContainer> CONTAINERS = new ThreadLocal<>();

  /** Both events are published on the consumer's own thread. */
  @Override
  public void onApplicationEvent(KafkaEvent event) {
    if (event instanceof ConsumerStartedEvent
        && event.getSource() instanceof MessageListenerContainer container) {
      CONTAINERS.set(container);
    } else if (event instanceof ConsumerStoppingEvent) {
      CONTAINERS.remove();
    }
  }

  @Override
  public boolean supportsAsyncExecution() {
    return false;
  }

  @Override
  public void whileWaiting() {
    MessageListenerContainer container = CONTAINERS.get();
    if (container == null) {
      return;
    }
    if (!container.isRunning()) {
      throw new RecordLeftForRestart();
    }
    try {
      // A container shows its consumer only to a listener that asks for it.
      pollForNothing(PrivateMembers.read(container, "listenerConsumer.consumer"));
    } catch (KafkaException | BeansException e) {
      log.warn("A listener that waits for permits could not poll: " + e);
    }
  }

  /** Leaves every partition at the position that it had. */
  private static void pollForNothing(Consumer<?, ?> consumer) {
    Set<TopicPartition> flowing = new HashSet<>(consumer.assignment());
    flowing.removeAll(consumer.paused());
    consumer.pause(flowing);
    try {
      // A rebalance in this poll may bring partitions that are not paused.
      ConsumerRecords<?, ?> early = consumer.poll(Duration.ZERO);
      for (TopicPartition partition : early.partitions()) {
        consumer.seek(partition, early.records(partition).get(0).offset());
      }
    } finally {
      flowing.retainAll(consumer.assignment());
      consumer.resume(flowing);
    }
  }
}
