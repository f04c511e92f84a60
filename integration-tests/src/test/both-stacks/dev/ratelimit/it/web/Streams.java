package dev.ratelimit.it.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Reservation;
import dev.ratelimit.it.RunningApp;
import dev.ratelimit.testsupport.Poll;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Sinks;

/** Server-sent events that a test emits by hand, and their client. */
@RestController
class Streams {

  private final BlockingQueue<Sinks.Many<String>> opened = new LinkedBlockingQueue<>();

  /** Settles at so many tokens for each event, however the stream ends. */
  @GetMapping(path = "/*/stream", produces = "text/event-stream")
  Flux<String> stream(
      @RequestParam(name = "each", defaultValue = "0") long each, Reservation reservation) {
    Sinks.Many<String> events = Sinks.many().unicast().onBackpressureBuffer();
    opened.add(events);
    var used = new AtomicLong();
    return events
        .asFlux()
        .doOnNext(event -> used.addAndGet(event.isBlank() ? 0 : each))
        .doFinally(
            signal -> {
              if (each > 0) {
                reservation.settle(used.get());
              }
            });
  }

  static Socket request(RunningApp app, String path, String apiKey) throws IOException {
    var socket = new Socket(InetAddress.getLoopbackAddress(), app.port());
    socket.setSoTimeout(60_000);
    String request =
        "GET " + path + " HTTP/1.1\r\nHost: localhost\r\nX-API-Key: " + apiKey + "\r\n\r\n";
    socket.getOutputStream().write(request.getBytes(UTF_8));
    return socket;
  }

  /** Returns once the client has read a first event. */
  static Open open(RunningApp app, String path, String apiKey) throws Exception {
    Socket socket = request(app, path, apiKey);
    var stream =
        new Open(
            socket,
            new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)),
            app.bean(Streams.class).opened.poll(30, TimeUnit.SECONDS));
    assertThat(stream.events).as("the stream is admitted").isNotNull();
    stream.pass();
    return stream;
  }

  enum End {
    COMPLETES,
    FAILS,
    CLIENT_HANGS_UP
  }

  record Open(Socket socket, BufferedReader in, Sinks.Many<String> events) {

    /** Passes one event to the client. */
    void pass() throws IOException {
      events.tryEmitNext("word");
      while (!in.readLine().startsWith("data:")) {
        // The head, and the framing of chunks.
      }
    }

    void end(End how) throws IOException {
      try (socket) {
        if (how == End.CLIENT_HANGS_UP) {
          socket.setSoLinger(true, 0);
          socket.close();
          Poll.until("a write finds the client gone", () -> events.tryEmitNext(" ").isFailure());
          return;
        }
        if (how == End.COMPLETES) {
          events.tryEmitComplete();
        } else {
          events.tryEmitError(new IllegalStateException("The model broke off"));
        }
        for (String line = ""; line != null && !line.equals("0"); line = in.readLine()) {
          // Up to the last chunk.
        }
      }
    }
  }
}
