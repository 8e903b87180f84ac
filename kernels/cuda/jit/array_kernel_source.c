/* The source of an array kernel: a statement for each instruction, and then a skeleton from
   device/. It is made of numbers and the names in operations.h alone. */
#include "kernels/cuda/jit/compiler.h"

#define NAME(name, ...) #name,
static const char *const function_names[] = {KR_FUNCTIONS(NAME)};
static const char *const reducer_names[] = {KR_REDUCERS(NAME)};

const char *kr_suffix_of(kr_dtype dtype) {
#define SUFFIX(dtype, suffix) [dtype] = #suffix,
  static const char *const suffixes[] = {KR_DTYPES(SUFFIX)};
  return suffixes[dtype];
}

typedef struct subject {
  const kr_program *program;
  const kr_variant *variant;
} subject;

/* Writes a cast of the variable v<number>. */
static void write_cast(FILE *text, kr_dtype from, kr_dtype to, int number) {
  if (from == to) {
    fprintf(text, "v%d", number);
  } else if (from == KR_F16 && to == KR_F32) {
    fprintf(text, "kr_half_to_float(v%d)", number);
  } else if (from == KR_F32 && to == KR_F16) {
    fprintf(text, "kr_float_to_half(v%d)", number);
  } else {
    fprintf(text, "kr_from_%s_%s(kr_widen_%s(v%d))", kr_suffix_of(kr_widest_of_kind(from)),
            kr_suffix_of(to), kr_suffix_of(from), number);
  }
}

static void write_call(FILE *text, const kr_program *program, const kr_instruction *instruction) {
  if (instruction->op < KR_FUNCTION_COUNT) {
    fprintf(text, "kr_%s_%s(", function_names[instruction->op],
            kr_suffix_of(kr_argument_dtype(program, instruction)));
  } else {
    fprintf(text, "kr_draw_%s(", instruction->op == KR_OP_UNIFORM ? "uniform" : "normal");
  }
  for (int a = 0; a < instruction->count; a++) {
    fprintf(text, "%sv%d", a > 0 ? ", " : "", instruction->arguments[a]);
  }
  fputs(")", text);
}

static void write_instructions(FILE *text, const kr_program *program, int begin, int end) {
  for (int k = begin; k < end; k++) {
    const kr_instruction *instruction = &program->instructions[k];
    const char *type = kr_suffix_of(instruction->dtype);
    fprintf(text, "  const kr_%s v%d = ", type, k);
    switch (instruction->op) {
      case KR_OP_LOAD:
      case KR_OP_POSITION:
        fprintf(text, "inputs.v%d.at[i]", k);
        break;
      case KR_OP_GATHER:
        fprintf(text, "element_at<kr_%s>(a.data[%d], v%d)", type, instruction->source,
                instruction->arguments[0]);
        break;
      case KR_OP_CONSTANT:
        fprintf(text, "a.constant<kr_%s>(%d)", type, instruction->source);
        break;
      case KR_OP_CAST:
        write_cast(text, kr_argument_dtype(program, instruction), instruction->dtype,
                   instruction->arguments[0]);
        break;
      default:
        write_call(text, program, instruction);
    }
    fputs(";\n", text);
  }
}

static void write_load(FILE *text, const kr_instruction *instruction, const kr_variant *variant) {
  const char *type = kr_suffix_of(instruction->dtype);
  const int k = instruction->source;
  if (instruction->op == KR_OP_POSITION) {
    fprintf(
        text, "progression<kr_i64, N>(place.offsets[%d], a.%s[%d])", k,
        variant->kind == KR_MAP ? "lanes.strides[LANE_AXES - 1]" : "steps.strides[STEP_AXES - 1]",
        k);
  } else if (variant->repeated >> k & 1) {
    fprintf(text, "repeated<kr_%s, N>(element_at<kr_%s>(a.data[%d], place.offsets[%d]))", type,
            type, k, k);
  } else {
    fprintf(text, "load_pack<kr_%s, N>(a.data[%d], place.offsets[%d])", type, k, k);
  }
}

static bool is_input(const kr_instruction *instruction) {
  return instruction->op == KR_OP_LOAD || instruction->op == KR_OP_POSITION;
}

static void write_inputs(FILE *text, const kr_program *program, const kr_variant *variant) {
  fputs("template <int N>\nstruct Inputs {\n", text);
  for (int k = 0; k < program->length; k++) {
    if (is_input(&program->instructions[k])) {
      fprintf(text, "  Pack<kr_%s, N> v%d;\n", kr_suffix_of(kr_dtype_of(program, k)), k);
    }
  }
  fputs("  void load(const Arguments &a, const Place &place) {\n", text);
  for (int k = 0; k < program->length; k++) {
    if (is_input(&program->instructions[k])) {
      fprintf(text, "    v%d = ", k);
      write_load(text, &program->instructions[k], variant);
      fputs(";\n", text);
    }
  }
  fputs("  }\n};\n", text);
}

static void write_evaluate(FILE *text, const kr_program *program, const kr_variant *variant) {
  fputs(
      "template <int N>\n__forceinline__ Yield<Value> evaluate(const Arguments &a, const Inputs<N> "
      "&inputs, int i) {\n",
      text);
  write_instructions(text, program, 0,
                     variant->carry == KR_NONE ? program->length : variant->carry);
  fprintf(text, "  Yield<Value> y = {v%d, true, 0};\n", variant->value);
  if (variant->mask != KR_NONE) {
    fprintf(text, "  y.mask = v%d;\n", variant->mask);
  }
  if (variant->offset != KR_NONE) {
    fprintf(text, "  y.offset = v%d;\n", variant->offset);
  }
  fputs("  return y;\n}\n", text);
}

static void write_to_output(FILE *text, const kr_program *program, const kr_variant *variant) {
  const kr_sink sink = {.kind = (kr_sink_kind)variant->kind,
                        .reducer = (kr_reducer)variant->reducer,
                        .value = variant->value};
  const kr_dtype yielded = kr_yielded_dtype(program, &sink);
  fprintf(text, "inline Output to_output(kr_%s v0) {\n  return ", kr_suffix_of(yielded));
  write_cast(text, yielded, (kr_dtype)variant->output_dtype, 0);
  fputs(";\n}\n", text);
}

/* What only one skeleton needs. */
static void write_sink(FILE *text, const kr_program *program, const kr_variant *variant) {
  const kr_dtype dtype = kr_dtype_of(program, variant->value);
  const char *type = kr_suffix_of(dtype);
  const char *reducer = reducer_names[variant->reducer];
  switch ((kr_sink_kind)variant->kind) {
    case KR_MAP:
      fprintf(text, "constexpr bool HAS_OFFSET = %d;\n", variant->offset != KR_NONE);
      break;
    case KR_REDUCE:
      fprintf(
          text, "constexpr bool ADDS_SHORT_INTEGERS = %d;\n",
          variant->reducer == KR_REDUCER_add && !kr_is_inexact(dtype) && kr_dtype_size(dtype) <= 2);
      fprintf(text, "using State = kr_state_%s_%s;\n", reducer, type);
      fprintf(text, "#define START kr_start_%s_%s\n#define STEP kr_step_%s_%s\n", reducer, type,
              reducer, type);
      fprintf(text, "#define MERGE kr_merge_%s_%s\n#define FINISH kr_finish_%s_%s\n", reducer, type,
              reducer, type);
      break;
    case KR_SCAN:
    case KR_FOLD:
      fprintf(text, "constexpr bool IS_FOLD = %d;\n", variant->kind == KR_FOLD);
      fprintf(text, "inline Value combine(const Arguments &a, Value v%d, Value v%d) {\n",
              variant->carry, variant->value);
      write_instructions(text, program, variant->carry + 1, program->length);
      fprintf(text, "  return v%d;\n}\n", variant->combined);
      break;
    case KR_SCATTER:
    case KR_SCATTER_ADD:
      fprintf(text, "constexpr bool ADDS = %d;\n#define ADD kr_add_%s\n",
              variant->kind == KR_SCATTER_ADD, type);
      break;
  }
}

/* Leaves out the dtypes that the program does not need. A dtype's functions use those of the widest
   dtype of its kind, and a complex dtype's use those of its real type. */
static void write_omissions(FILE *text, const kr_program *program, const kr_variant *variant) {
  bool is_needed[KR_DTYPE_END] = {[KR_I64] = true};
  for (int k = 0; k <= program->length; k++) {
    const kr_dtype dtype =
        k < program->length ? kr_dtype_of(program, k) : (kr_dtype)variant->output_dtype;
    is_needed[dtype] = is_needed[kr_widest_of_kind(dtype)] = true;
    is_needed[KR_F64] |= kr_is_inexact(dtype);
    is_needed[KR_F32] |= dtype == KR_C64;
  }
  for (int dtype = KR_BOOL; dtype < KR_DTYPE_END; dtype++) {
    if (!is_needed[dtype]) {
      fprintf(text, "#define KR_WITHOUT_%s\n", kr_suffix_of((kr_dtype)dtype));
    }
  }
}

static void write_kernel(FILE *text, const void *what) {
  static const char *const skeletons[] = {"map", "reduce", "scan_by_threads", "scan_by_blocks",
                                          "scatter"};
  const kr_program *program = ((const subject *)what)->program;
  const kr_variant *variant = ((const subject *)what)->variant;
  fprintf(text, "constexpr int ARRAYS = %d, CONSTANTS = %d, LANE_AXES = %d, STEP_AXES = %d;\n",
          variant->arrays, (int)kr_max(program->constant_count, 1), variant->lane_axes,
          variant->step_axes);
  fprintf(text, "constexpr int WIDTH = %d, DEPTH = %d;\n", variant->width, variant->depth);
  write_omissions(text, program, variant);
  fputs("#include \"kernels/cuda/jit/device/arguments.cuh\"\n", text);
  fprintf(text, "using Value = kr_%s;\nusing Output = kr_%s;\n",
          kr_suffix_of(kr_dtype_of(program, variant->value)),
          kr_suffix_of((kr_dtype)variant->output_dtype));
  write_inputs(text, program, variant);
  write_evaluate(text, program, variant);
  write_to_output(text, program, variant);
  write_sink(text, program, variant);
  fprintf(text, "#include \"kernels/cuda/jit/device/%s.cuh\"\n", skeletons[variant->skeleton]);
}

kr_status kr_compile_array_kernel(const kr_program *program, const kr_variant *variant,
                                  int architecture, kr_binary *out) {
  const kr_compilation compilation = {.write = write_kernel,
                                      .subject = &(subject){program, variant},
                                      .names = {"array_kernel"},
                                      .architecture = architecture};
  return kr_run_nvrtc(&compilation, out);
}
