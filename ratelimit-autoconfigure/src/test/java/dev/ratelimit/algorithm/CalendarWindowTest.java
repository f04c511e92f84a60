package dev.ratelimit.algorithm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.algorithm.CalendarWindow.Period;
import dev.ratelimit.store.AllStores;
import dev.ratelimit.store.Client;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class CalendarWindowTest extends AllStores {

  private static final long MOST = Quota.MAX_CALENDAR_PERMITS;

  private Client client(Kind kind, CalendarWindow calendar, long limit) {
    return client(kind, calendar, Quota.of(limit, calendar.nominalMillis()));
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      textBlock =
          """
          a day of 23 hours,      DAY,   Europe/Berlin,       2026-03-28T23:00:00Z, 2026-03-29T22:00:00Z
          a day of 25 hours,      DAY,   Europe/Berlin,       2026-10-24T22:00:00Z, 2026-10-25T23:00:00Z
          no midnight,            DAY,   America/Sao_Paulo,   2018-11-03T03:00:00Z, 2018-11-04T03:00:00Z
          two midnights,          DAY,   America/Havana,      2019-11-03T04:00:00Z, 2019-11-04T05:00:00Z
          back across midnight,   DAY,   America/St_Johns,    2010-11-07T02:45:00Z, 2010-11-08T03:30:00Z
          a day left out,         DAY,   Pacific/Apia,        2011-12-29T10:00:00Z, 2011-12-30T10:00:00Z
          Sunday night,           WEEK,  UTC,                 2026-01-04T23:59:59Z, 2026-01-05T00:00:00Z
          Monday morning,         WEEK,  Asia/Kolkata,        2026-01-04T18:30:00Z, 2026-01-11T18:30:00Z
          a leap February,        MONTH, UTC,                 2028-02-01T00:00:00Z, 2028-03-01T00:00:00Z
          the 31st,               MONTH, America/Los_Angeles, 2026-02-01T07:59:59Z, 2026-02-01T08:00:00Z
          a leap year,            YEAR,  Pacific/Kiritimati,  2027-12-31T10:00:00Z, 2028-12-31T10:00:00Z
          """)
  void aQuotaLastsToTheEndOfItsPeriod(
      String what, Period period, ZoneId zone, Instant used, Instant end) {
    for (Kind kind : Kind.values()) {
      Client client = client(kind, new CalendarWindow(period, zone), 5);
      clock.set(used);
      assertThat(client.take(5).resetAfter()).isEqualTo(Duration.between(used, end));
      clock.set(end.minusMillis(1));
      assertThat(client.take(1).retryAfter()).hasMillis(1);
      clock.set(end);
      assertThat(client.takeAll()).isEqualTo(5);
    }
  }

  @ParameterizedTest
  @EnumSource
  void theLargestLimitIsExactAndAnOverrunEndsWithItsPeriod(Kind kind) {
    Client client = client(kind, new CalendarWindow(Period.MONTH, ZoneOffset.UTC), MOST);
    Decision nearlyAll = client.take(MOST - 1);
    assertThat(client.take(2).remaining()).isOne();
    client.refund(MOST - 8, nearlyAll);
    assertThat(client.remaining()).isEqualTo(MOST - 7);

    client.force(MOST);
    assertThat(client.take(1).retryAfter()).hasDays(31);
    clock.advance(Duration.ofDays(31));
    assertThat(client.remaining()).isEqualTo(MOST);
  }

  @Test
  void theNameTellsZonesApartButNotTheirSpellings() {
    assertThat(Stream.of("UTC", "Z", "+00:00", "+01:00", "-01:00", "Europe/Berlin"))
        .map(zone -> new CalendarWindow(Period.DAY, ZoneId.of(zone)).name())
        .containsExactly(
            "day@Z", "day@Z", "day@Z", "day@+01:00", "day@-01:00", "day@Europe/Berlin");
  }
}
