package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.analysis.Answers;
import dev.fenceline.kernel.Scope;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One try of a wait by lanes that meet in it, on supposed values. They run, each by its probe,
 * until some are back at their polls or all have left. It changes nothing.
 */
final class GroupTry {
  private static final int MOST_MOVES = 40;

  /** A lane, which is at a poll or at a meeting. */
  record Member(Warp warp, int lane, Probe probe, int pc, boolean polls) {}

  /** Where each member is, and what the members have stored in shared memory, by address. */
  record Standing(List<Try.State> states, Map<Long, Stored> shared) {}

  record Stored(long value, int bytes) {}

  /** An access to shared memory by a member, after so many barriers of the whole block. */
  record SharedAccess(int member, long address, int bytes, boolean writes, int barriers) {}

  /** A member's arrival at a named barrier, after so many barriers of the whole block. */
  record Arrival(int member, long id, boolean wholeBlock, int barriers) {}

  /** How far a member has come. */
  enum Stage {
    MOVES,
    MEETS,
    /** It is about to poll its word again. */
    RETRIES,
    LEAVES
  }

  /** What one member does in the try. */
  static final class Course {
    Try.State state;
    Stage stage = Stage.MOVES;

    /** From its poll to its first store or meeting; null if it began at a meeting. */
    @Nullable Try polled;

    /** What it gave at the first vote. */
    long vote;

    /** Its fences, weak loads and meetings after that. */
    final List<Try.Touch> touches = new ArrayList<>();

    final List<Object> meetings = new ArrayList<>();
    Answers answers = Answers.NONE;
    int moves;

    Course(Try.State state) {
      this.state = state;
    }
  }

  final List<Course> courses = new ArrayList<>();
  final Map<Long, Stored> shared;
  final List<SharedAccess> accesses = new ArrayList<>();
  final List<Arrival> named = new ArrayList<>();

  /** How many barriers of the whole block were passed, and how many meetings of any kind. */
  int barriers;

  int meetings;

  /** The kinds of those that passed values, and the result of the first. */
  final List<Exchange.Kind> votes = new ArrayList<>();

  long result;

  /** Whether it kept to what a try can follow. */
  boolean isKnown = true;

  private final ProofRun run;
  private final List<Member> members;
  private final @Nullable Long forced;

  /**
   * @param forced a result for the first vote, whatever the members give; the try then ends before
   *     a second
   */
  GroupTry(ProofRun run, List<Member> members, Standing from, @Nullable Long forced) {
    this.run = run;
    this.members = members;
    this.forced = forced;
    shared = new TreeMap<>(from.shared());
    from.states().forEach(state -> courses.add(new Course(state)));
    do {
      for (int i = 0; i < members.size(); i++) {
        while (courses.get(i).stage == Stage.MOVES) {
          move(i);
        }
      }
    } while (isKnown && meet());
  }

  /** Whether the members are set to try again. */
  boolean fails() {
    return isKnown
        && meetings > 0
        && courses.stream().noneMatch(course -> course.stage == Stage.LEAVES && course.moves > 1)
        && (forced != null || courses.stream().anyMatch(course -> course.stage == Stage.RETRIES));
  }

  private void move(int i) {
    Member member = members.get(i);
    Course course = courses.get(i);
    Probe probe = member.probe();
    Step step = member.warp().code.steps[course.state.pc()];
    if (course.moves++ == MOST_MOVES || probe.isMarked(course.state, step)) {
      course.stage = Stage.LEAVES;
      isKnown &= course.moves > 1;
    } else if (course.moves == 1 && member.polls() && Operands.polls(step.instruction)) {
      Try polled = probe.toMeeting(course.state);
      course.polled = polled;
      isKnown &= polled.end() == Try.End.STOPS && polled.loads() > 0 && !polled.writes();
      polled.touches().forEach(touch -> noteRead(i, touch));
      follow(course, polled);
    } else if (isMeeting(step.instruction)) {
      course.stage = Stage.MEETS;
    } else if (Operands.polls(step.instruction)) {
      boolean again =
          member.polls()
              && operand(i, 0)
                  == member
                      .warp()
                      .read(member.warp().code.steps[member.pc()].inputs[0], member.lane());
      course.stage = again ? Stage.RETRIES : Stage.LEAVES;
    } else if (!accessesShared(i, step)) {
      Try next = probe.forLoads(course.state, step.kind == Step.Kind.LOAD ? 1 : 0);
      course.stage =
          next.state().pc() == step.pc && next.touches().isEmpty() ? Stage.LEAVES : Stage.MOVES;
      course.touches.addAll(next.touches());
      follow(course, next);
    }
  }

  /** A probe reads memory itself, and so misses what the members have stored in their tries. */
  private void noteRead(int i, Try.Touch touch) {
    Warp warp = members.get(i).warp();
    PolledWord polled = touch.polled();
    int bytes = polled == null ? touch.step().bytes() : polled.word.bytes;
    Storage storage =
        polled != null
            ? polled.word.page.storage
            : touch.step().kind == Step.Kind.LOAD
                ? run.addresses.find(warp, touch.step().pc, touch.operand(), bytes, bytes)
                : null;
    if (storage != null && storage.isShared()) {
      long offset = polled == null ? run.addresses.offset : polled.word.offset;
      long address = Region.address(storage.index, offset);
      accesses.add(new SharedAccess(i, address, bytes, false, barriers));
      shared.forEach(
          (start, stored) ->
              isKnown &=
                  start >= address + bytes
                      || address >= start + stored.bytes()
                      || (polled == null && isInMemory(start, stored)));
    }
  }

  /** Whether the block's shared memory really holds a value. */
  boolean isInMemory(long address, Stored stored) {
    Storage storage =
        run.addresses.find(members.get(0).warp(), 0, address, stored.bytes(), stored.bytes());
    long offset = run.addresses.offset;
    return storage != null
        && !run.taints.mayBeAt(storage, offset, stored.bytes(), false)
        && storage.page(offset, stored.bytes()).get(offset, stored.bytes()) == stored.value();
  }

  private static void follow(Course course, Try tried) {
    course.state = tried.state();
    for (Answers.Answer answer : tried.answers().since(0)) {
      course.answers = course.answers.with(answer.pc(), answer.operands(), answer.results(), 1);
    }
  }

  private static boolean isMeeting(Instruction instruction) {
    return instruction instanceof Exchange
        || (instruction instanceof Barrier barrier
            && barrier.waits()
            && barrier.level() == Scope.CTA
            && barrier.quorum() == 0
            && barrier.key().equals(Operand.ZERO));
  }

  /** Makes a weak store to the block's own shared memory, or a load of what such a store wrote. */
  private boolean accessesShared(int i, Step step) {
    boolean stores = step.kind == Step.Kind.STORE;
    Warp warp = members.get(i).warp();
    long address = stores || step.kind == Step.Kind.LOAD ? operand(i, 0) : 0;
    int bytes = step.bytes();
    Storage storage =
        address == 0 ? null : run.addresses.find(warp, step.pc, address, bytes, bytes);
    if (storage == null
        || !storage.isShared()
        || (run.open != null
            && !run.open.memory.areOrdinary(
                storage.page(run.addresses.offset, Page.WIDEST_GRANULE),
                run.addresses.offset,
                bytes))
        || run.qualifiers.modeAt(warp, step, storage, run.addresses.offset).order().isStrong()) {
      return false;
    }
    Stored known = shared.get(address);
    boolean simple =
        bytes == step.type().bytes() && Region.peerOf(address) < 0 && !step.isGuarded();
    for (Map.Entry<Long, Stored> other : shared.entrySet()) {
      boolean overlaps =
          other.getKey() < address + bytes && address < other.getKey() + other.getValue().bytes();
      isKnown &=
          !overlaps || (simple && other.getKey() == address && other.getValue().bytes() == bytes);
    }
    if (stores && !simple) {
      return false;
    }
    accesses.add(new SharedAccess(i, address, bytes, stores, barriers));
    if (stores) {
      shared.put(address, new Stored(storedBits(step, operand(i, 1)), bytes));
      give(i, step, null);
    } else if (known != null) {
      give(i, step, Arithmetic.normalise(step.type(), known.value()));
    }
    return stores || known != null;
  }

  private static long storedBits(Step store, long value) {
    return value & -1L >>> (Long.SIZE - Byte.SIZE * store.bytes());
  }

  /** Ends the meetings that are full, and returns whether there were any. */
  private boolean meet() {
    Map<List<Long>, IntArrayList> arrivals = new LinkedHashMap<>();
    for (int i = 0; i < members.size(); i++) {
      if (courses.get(i).stage == Stage.MEETS) {
        arrivals.computeIfAbsent(meetingOf(i), unused -> new IntArrayList()).add(i);
      }
    }
    int before = meetings;
    arrivals.forEach(
        (meeting, who) -> {
          isKnown &= who.size() <= meeting.get(2);
          if (who.size() == meeting.get(2)) {
            meet(meeting, who);
          }
        });
    return meetings > before;
  }

  /** Its kind, its number, and how many members it takes. */
  private List<Long> meetingOf(int i) {
    Warp warp = members.get(i).warp();
    if (!(stepOf(i).instruction instanceof Exchange exchange)) {
      return List.of(-1L, operand(i, 0), operand(i, 1));
    } else if (exchange.kind() == Exchange.Kind.SUM || exchange.kind() == Exchange.Kind.LEAVE) {
      return List.of(-2L, operand(i, 2) & 0xFF, operand(i, 0));
    }
    int number = warp.firstThread / Warp.LANES;
    int mask = (int) operand(i, 0);
    isKnown &= (mask >>> laneOf(i) & 1) != 0;
    int present = exchange.isAttendance() ? mask & ~warp.block.departed.get(number) : mask;
    return List.of(
        (long) List.of(Exchange.Kind.values()).indexOf(exchange.kind()),
        exchange.meetingId(number, mask),
        (long) Integer.bitCount(present));
  }

  private void meet(List<Long> meeting, IntArrayList who) {
    Exchange exchange = stepOf(who.getInt(0)).instruction instanceof Exchange one ? one : null;
    // A count of those who are there is the same in every try.
    boolean passesValues =
        exchange != null
            && who.intStream()
                .anyMatch(
                    i ->
                        stepOf(i).instruction instanceof Exchange own
                            && !(own.value() instanceof Operand.Constant));
    if (passesValues && forced != null && !votes.isEmpty()) {
      return;
    }
    long[] values = new long[Warp.LANES];
    long sum = 0;
    long ballot = 0;
    for (int i : exchange == null ? new int[0] : who.toIntArray()) {
      long value = operand(i, 1);
      values[laneOf(i)] = value;
      sum += value;
      ballot |= value == 0 ? 0 : 1L << laneOf(i);
      courses.get(i).vote = passesValues && votes.isEmpty() ? value : courses.get(i).vote;
    }
    for (int i : who) {
      Step step = stepOf(i);
      Long answer = null;
      if (step.instruction instanceof Barrier barrier && !barrier.ofWarp()) {
        named.add(
            new Arrival(
                i, meeting.get(1), who.size() == members.get(i).warp().block.threads, barriers));
      }
      if (step.instruction instanceof Exchange own) {
        answer =
            passesValues && forced != null
                ? forced
                : Exchanges.resultOf(
                    own.kind(),
                    ballot,
                    sum,
                    who.size(),
                    values[(int) operand(i, 2) & (Warp.LANES - 1)]);
        result = passesValues && votes.isEmpty() ? answer : result;
      }
      if (exchange == null || passesValues) {
        courses.get(i).meetings.add(meeting);
      }
      if (!(step.instruction instanceof Exchange own && own.kind() == Exchange.Kind.LEAVE)
          || sum == 0) {
        give(i, step, answer);
      }
    }
    meetings++;
    if (passesValues) {
      votes.add(meeting.get(0) < 0 ? Exchange.Kind.SUM : requireNonNull(exchange).kind());
    } else if (exchange == null && who.size() == members.get(0).warp().block.threads) {
      barriers++;
    }
  }

  /** Takes a member past its instruction, which may give it a value. */
  private void give(int i, Step step, @Nullable Long value) {
    Course course = courses.get(i);
    Probe probe = members.get(i).probe();
    long[] operands = probe.registers.operands(course.state, step);
    long[] results = value == null || step.outputs.length == 0 ? new long[0] : new long[] {value};
    course.answers = course.answers.with(step.pc, operands, results, 1);
    course.state = probe.registers.past(course.state, step, results);
    course.stage = Stage.MOVES;
  }

  private Step stepOf(int i) {
    return members.get(i).warp().code.steps[courses.get(i).state.pc()];
  }

  private long operand(int i, int position) {
    return members.get(i).probe().registers.operands(courses.get(i).state, stepOf(i))[position];
  }

  private int laneOf(int i) {
    return (members.get(i).warp().firstThread + members.get(i).lane()) % Warp.LANES;
  }
}
