package dev.ratelimit.sample;

import dev.ratelimit.Reservation;
import java.io.IOException;
import java.util.concurrent.Executor;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;

/** A metered stream. Its rules are streams, tokens and monthly in {@code application.yaml}. */
@RestController
class ChatController {

  private static final int MOST_TOKENS = 4000;
  private static final long TIMEOUT_MILLIS = 120_000;

  private final Executor threads = new SimpleAsyncTaskExecutor("chat-");

  @GetMapping("/chat")
  SseEmitter chat(@RequestParam(defaultValue = "50") int tokens, Reservation reservation) {
    if (tokens < 1 || tokens > MOST_TOKENS) {
      reservation.settle("tokens", 0);
      throw new ResponseStatusException(HttpStatus.BAD_REQUEST, "tokens is 1 to " + MOST_TOKENS);
    }
    var events = new SseEmitter(TIMEOUT_MILLIS);
    threads.execute(() -> stream(new StandInModel(tokens), events, reservation));
    return events;
  }

  private static void stream(StandInModel model, SseEmitter events, Reservation reservation) {
    try {
      while (model.hasMore()) {
        events.send(model.nextWord());
      }
    } catch (IOException | IllegalStateException clientLeft) {
      return; // the server ends the request, which frees its place
    } finally {
      reservation.settle("tokens", model.tokensUsed());
    }
    events.complete();
  }
}
