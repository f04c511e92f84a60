package dev.ratelimit.internal.store.redis;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import dev.ratelimit.testsupport.Poll;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.slf4j.LoggerFactory;

/** Everything that any library logs, at Boot's default level, until this is closed. */
final class Logs extends AppenderBase<ILoggingEvent> implements AutoCloseable {

  private static final Logger ROOT = (Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);

  private final List<String> lines = new CopyOnWriteArrayList<>();

  Logs() {
    quieten();
    start();
    ROOT.addAppender(this);
  }

  /** Without Boot's logging system, Logback would print every byte that Lettuce sends. */
  static void quieten() {
    ROOT.setLevel(Level.INFO);
  }

  @Override
  protected void append(ILoggingEvent event) {
    lines.add(event.getFormattedMessage());
  }

  List<String> lines() {
    return lines;
  }

  List<String> outages() {
    return lines.stream().filter(line -> line.contains("store is down")).toList();
  }

  /**
   * Waits for the one outage line that names the cause. It need not be the first: now and then
   * Lettuce loses the reason of a refused handshake, and the next probe tells.
   */
  void awaitOutageNaming(String cause) {
    Poll.until("the log names " + cause, () -> outages().toString().contains(cause));
    assertThat(outages()).filteredOn(line -> line.contains(cause)).hasSize(1);
  }

  @Override
  public void close() {
    ROOT.detachAppender(this);
  }
}
