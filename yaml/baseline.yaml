# The peers' figures on the `mcu` layers of workloads.yaml: a stated baseline, which opgen does not
# measure again. They were counted on the same emulated boards and input, with every result checked.
#
# instructions: one call, with the shape passed at run time, in the order of `layers`.
#   CMSIS-NN (commit 99f736a6) has, for each layer, its best of -Os, -O2, -O3 and -Ofast, and of
#   gcc 12.2 and clang 19. For float16 it has gcc only.
#   ExecuTorch's portable kernels (commit cff6f4dd32) are at -O2, with gcc 12.2. Their backward
#   neither clears its output nor checks its indices.
# flash: the bytes that linking the one function for the one type adds to an empty image, with
#   unused sections dropped and library code included. `size` is at -Os, `speed` at -O2 or above.
# rivals: the instructions of code that has its shape fixed, as our layers do, with the better of
#   gcc and clang. microTVM is its DSP micro-kernel in a rebuilt loop nest, without its padding copy.
#   emx-onnx-cgen is channels-first. The plain loops were written for this comparison.
# cycles: estimates at zero wait states, from a trace and the timings of timings.yaml. For averages
#   and depthwise convolution, CMSIS-NN has its fewest cycles of -Os, -O2 and -O3, and of gcc and clang.

layers: [lenet-pool1, lenet-pool2, cifar10-pool1, resnet-stem-96, tiny-yolo-pool, yolo-sppf,
         gesture-pool, rgb-downsample, ecg-1d, global-max]

work:
  int8:
    peer: CMSIS-NN
    targets:
      cortex-m0:
        instructions: [84328, 21121, 1347774, 3075756, 1334348, 2319916, 75759, 617027, 152055, 59433]
        flash: {size: 1102, speed: 1238}
        rivals:
          emx-onnx-cgen: [16295, 4515, 388426, 866543, 283374, 666127, 13004, 147267, 35513, 13905]
          a plain loop: [14467, 4110, 353816, 769858, 257177, 979177, 12673, 111023, 31489, 12977]
        cycles:
          CMSIS-NN: [128488, 30021, 1819559, 4150565, 1890230, 3049137, 103259, 1022930, 212117, 77281]
          emx-onnx-cgen: [25357, 6931, 559432, 1277391, 451659, 1083011, 18828, 243611, 54189, 24792]
          a plain loop: [23762, 6882, 561666, 1236346, 434511, 1440770, 20285, 179180, 53669, 24647]
      cortex-m4:
        instructions: [51490, 11090, 617786, 1407650, 692778, 993602, 35974, 512660, 76440, 24828]
        flash: {size: 1046, speed: 1138}
        rivals:
          microTVM: [27116, 2828, 160658, 368848, 175728, 213137, 8750, 138732, 17614, 4832]
          emx-onnx-cgen: [12430, 3657, 277198, 711696, 242343, 598285, 11951, 102307, 30535, 12617]
          a plain packed loop: [5970, 729, 65823, 138104, 48933, 195366, 2257, 102581, 5897, 2408]
        cycles:
          CMSIS-NN: [61026, 12018, 638744, 1455184, 746402, 1007454, 40734, 598547, 78426, 25240]
          microTVM: [33010, 3446, 198664, 457114, 213726, 259947, 12544, 152618, 21596, 5760]
          emx-onnx-cgen: [11066, 3225, 279772, 727560, 242475, 618787, 12207, 104277, 31720, 12617]
          a plain packed loop: [6906, 883, 86924, 179894, 62439, 247290, 2992, 102103, 7125, 3224]
      cortex-m55:
        instructions: [16612, 2030, 64984, 147536, 119602, 70844, 9889, 259090, 8233, 1790]
        flash: {size: 636, speed: 694}
      rv32imc:
        instructions: [54018, 14643, 910381, 2076084, 923583, 1545069, 45333, 439190, 108469, 39107]
        flash: {size: 1000, speed: 1960}
  int16:
    peer: CMSIS-NN
    targets:
      cortex-m0:
        instructions: [85785, 17682, 1078096, 2459447, 1113568, 1821032, 59623, 852362, 124272, 46516]
        flash: {size: 958, speed: 1054}
      cortex-m4:
        instructions: [51812, 10756, 584607, 1332143, 671948, 927508, 35672, 574972, 72430, 23204]
        flash: {size: 958, speed: 1070}
      cortex-m55:
        instructions: [21508, 3072, 101140, 229596, 185156, 118362, 11440, 336148, 14075, 2881]
        flash: {size: 882, speed: 918}
      rv32imc:
        instructions: [62752, 15881, 939998, 2142241, 1002076, 1551063, 47134, 560327, 117720, 38748]
        flash: {size: 872, speed: 1632}
  float32:
    peer: CMSIS-NN
    targets:
      cortex-m0:
        instructions: [281710, 81809, 4455359, 10134513, 5213014, 6769290, 193127, 2321246, 618845, 157295]
        flash: {size: 1622, speed: 1834}
      cortex-m4:
        instructions: [68376, 19312, 1003228, 2280132, 1220876, 1472794, 45300, 589404, 133728, 33272]
        flash: {size: 978, speed: 1074}
      cortex-m55:
        instructions: [22740, 4444, 191856, 435144, 267504, 264430, 11190, 234528, 26806, 5955]
        flash: {size: 1198, speed: 1466}
      rv32imc:
        instructions: [181016, 52532, 2827164, 6430380, 3341209, 4242981, 122784, 1494483, 398457, 97281]
        flash: {size: 1632, speed: 1904}
  float16:
    peer: CMSIS-NN
    targets:
      cortex-m55:
        instructions: [15249, 2921, 113053, 255909, 171285, 146495, 7593, 236901, 16680, 3224]
        flash: {size: 1214, speed: 1470}
  indices:
    peer: ExecuTorch
    targets:
      cortex-m0:
        instructions: [662098, 203434, 11985300, 27160904, 12416932, 20309001, 540902, 5231017, 1455214, 479698]
        flash: {size: 6378}
      cortex-m4:
        instructions: [403547, 124987, 6850045, 15477007, 7553435, 11245667, 314751, 3180963, 875323, 257055]
        flash: {size: 5710}
      cortex-m55:
        instructions: [395441, 122413, 6587279, 14874785, 7403469, 10691829, 301681, 3118059, 846573, 240625]
        flash: {size: 5746}
      rv32imc:
        instructions: [561318, 171466, 10188200, 23111067, 10552463, 17143856, 453699, 4446753, 1236940, 408177]
        flash: {size: 6416}
  backward:
    peer: ExecuTorch
    targets:
      cortex-m0:
        instructions: [69755, 24415, 711837, 1588407, 1251133, 657000, 40139, 525965, 158487, 12659]
        flash: {size: 5894}
      cortex-m4:
        instructions: [14872, 5854, 130156, 286542, 252702, 105262, 9894, 106327, 32686, 3886]
        flash: {size: 4942}
      cortex-m55:
        instructions: [15230, 6182, 132740, 290406, 255270, 108518, 11574, 107042, 32870, 4262]
        flash: {size: 4978}
      rv32imc:
        instructions: [56189, 18041, 584215, 1314471, 1037689, 536567, 25081, 437723, 131033, 7001]
        flash: {size: 6432}
  indices-int8:
    peer: ExecuTorch
    targets:
      cortex-m0:
        instructions: [548690, 170606, 9177438, 20720444, 10257652, 15095830, 422058, 4319986, 1171450, 337454]
        flash: {size: 5854}
      cortex-m4:
        instructions: [425725, 131478, 7248530, 16378564, 7977480, 11939041, 329534, 3360206, 922727, 271781]
        flash: {size: 5678}
      cortex-m55:
        instructions: [396643, 123026, 6652286, 15017392, 7422468, 10899117, 305346, 3125783, 857299, 246129]
        flash: {size: 5730}
      rv32imc:
        instructions: [443605, 136227, 7592447, 17182667, 8328139, 12516495, 339211, 3509478, 969447, 286431]
        flash: {size: 6080}
  # arm_avgpool_s8.
  average:
    peer: CMSIS-NN
    layers: &averages [kws-head, vww-head, resnet8-head, squeeze-excite, lenet-avg, dense-transition,
                       inception-avg, cifar10-pool2, rgb-shrink, ecg-avg]
    targets:
      cortex-m0:
        instructions: [157505, 74423, 80441, 155068, 237966, 797538, 2646847, 588159, 939021, 369712]
        cycles:
          CMSIS-NN: [196062, 91708, 98443, 193296, 301021, 1003403, 3281242, 729125, 1166872, 467210]
      cortex-m4:
        instructions: [44021, 15396, 22958, 58455, 69709, 148849, 590301, 130446, 411125, 78779]
        cycles:
          CMSIS-NN: [63534, 21806, 33073, 83657, 95392, 206741, 832178, 183896, 546678, 109267]
      cortex-m55:
        instructions: [8797, 4378, 4661, 9085, 45357, 49718, 159963, 35525, 319421, 25464]
      rv32imc:
        instructions: [77007, 32131, 36619, 69675, 87553, 294125, 1120161, 248167, 400461, 135296]
  # arm_avgpool_s16.
  average-int16:
    peer: CMSIS-NN
    layers: *averages
    targets:
      cortex-m0:
        instructions: [82224, 60535, 43060, 71024, 240849, 800462, 2154953, 477347, 787971, 379339]
      cortex-m4:
        instructions: [41053, 14278, 21437, 57920, 68829, 142784, 573973, 126861, 407831, 77251]
      cortex-m55:
        instructions: [11072, 5425, 5728, 11005, 32620, 60985, 197016, 43710, 222144, 30331]
      rv32imc:
        instructions: [52890, 22809, 25751, 49327, 69704, 221548, 784427, 173363, 305181, 101437]
  # arm_depthwise_conv_wrapper_s8, with the constants of opgen/bench/stream.py.
  depthwise: &depthwise
    peer: CMSIS-NN
    layers: [kws-dw, vww-dw1, vww-dw2, vww-dw5, vww-dw7, vww-dw12, mobile-5x5, mobile-7x7, wake-1d,
             micro-speech]
    targets:
      cortex-m0:
        instructions: [1567238, 3909729, 1933926, 1842324, 871837, 218151, 4818037, 3858024, 973265, 2457407]
        cycles:
          CMSIS-NN: [2352533, 5909541, 2912767, 2764387, 1306364, 327220, 7389926, 5892254, 1518346, 3290968]
      cortex-m4:
        instructions: [560968, 1469165, 700525, 653573, 311243, 77847, 2168712, 2039580, 242256, 1460269]
        cycles:
          CMSIS-NN: [646880, 1698608, 805940, 749260, 356690, 89182, 2639310, 2525794, 293852, 1987970]
      cortex-m55:
        instructions: [162546, 819240, 276230, 186300, 93815, 25041, 385127, 380802, 45204, 824901]
      rv32imc:
        instructions: [977760, 2524533, 1242815, 1161841, 538293, 134768, 2919679, 2462926, 499466, 1535496]
  # Each has its best of gcc 12.2 and clang 19, at -O2 and -O3. A linear layer's kernel sums are not counted.
  convolution: &convolution
    peer: CMSIS-NN
    layers: [vww-pw1, kws-pw, vww-pw7, vww-pw13, mbv2-project, vww-stem, resnet-16, resnet-down,
             anomaly-fc, head-fc]
    targets:
      cortex-m0:
        instructions: [5131761, 3722984, 3903450, 4069692, 1558916, 6796870, 17841048, 7703765, 506822, 17146]
      cortex-m4:
        instructions: [1954932, 1068924, 1079164, 1164220, 432752, 3045013, 5487495, 2188600, 160050, 5431]
        cycles:
          CMSIS-NN: [2351754, 1247970, 1280482, 1448738, 506726, 3983924, 6740979, 2622931, 202464, 6881]
      cortex-m55:
        instructions: [589392, 192805, 160551, 144562, 71119, 956161, 896853, 277216, 14369, 749]
      rv32imc:
        instructions: [2467433, 2461567, 2719538, 2901844, 1068168, 4186171, 12660978, 5395574, 444017, 14787]
  depthwise-arrays: *depthwise
  convolution-arrays: *convolution
